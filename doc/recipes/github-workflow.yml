# For a runner that has cruft's tools on its PATH.
name: cruft
# Under pull_request_target this file, and the checkout with its approvals and settings, are the base branch's.
# Under pull_request they would be the pull request's own, which could then approve itself.
on: [push, pull_request_target]
permissions:
  contents: read
  pull-requests: read
  security-events: write
jobs:
  review:
    runs-on: self-hosted
    steps:
      # Never give this step the pull request's ref: only cruft-review may fetch that, and it confines what it runs.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: github.event_name == 'push'
        run: cruft-trust install --confine -- npm ci
      - run: cruft-review "$TARGET" --timeout 600000
        env:
          TARGET: ${{ github.event.pull_request.html_url || '.' }}
          GITHUB_TOKEN: ${{ github.token }}
      - if: always()
        run: cruft-report latest --format sarif >cruft.sarif
      - if: always()
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: cruft.sarif
          ref: ${{ github.event.pull_request && format('refs/pull/{0}/head', github.event.number) || github.ref }}
          sha: ${{ github.event.pull_request.head.sha || github.sha }}
