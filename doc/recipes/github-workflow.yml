# For a runner that has cruft's tools on its PATH.
name: cruft
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  review:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: cruft-trust install --confine -- npm ci
      - run: cruft-review . --timeout 600000
      - if: always()
        run: cruft-report latest --format sarif >cruft.sarif
      - if: always()
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: cruft.sarif
