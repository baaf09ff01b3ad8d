name: cruft
# Under pull_request_target this file, and the checkout with its approvals and settings, are the base branch's.
# Under pull_request they would be the pull request's own, which could then approve itself.
on: [push, pull_request_target]
permissions:
  contents: read
  pull-requests: read
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      # Never give this step the pull request's ref: only cruft may fetch that, and it confines what it runs.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # If you set up Node or a package manager, do it here, so that cruft's shims come before them on PATH.
      - uses: ./.github/actions/cruft # A copy of cruft's folder share/cruft/action.
        with:
          archive: ${{ vars.CRUFT_ARCHIVE }}
          sha256: ${{ vars.CRUFT_SHA256 }}
          review: ${{ github.event.pull_request.html_url }}
      - if: github.event_name == 'push'
        run: npm ci && npm test
