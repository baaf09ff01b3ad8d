# cruft-trust --json | jq -rf advisories.jq
# One line for each advisory that is not waived: its severity, the package, its id and the fix.
.risks[] | select(.id and .waiver == null) | [.severity, .subject, .id, .fixed_in // "no fix"] | @tsv
