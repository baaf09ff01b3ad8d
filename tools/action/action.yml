name: cruft
description: Confine the installs and tests of a job, and review a pull request without giving it a say
inputs:
  archive:
    description: The address of cruft's archive, as tools/dev/build-archive makes it
    required: true
  sha256:
    description: That archive's SHA-256, from SHA256SUMS
    required: true
  policy:
    description: The policy of node and the package managers in the steps that follow, locked or paranoid
    default: locked
  review:
    description: A pull request's URL, or a ref. The step fails on a finding, and the job's summary shows the review
    default: ''
  token:
    description: For reading the pull request
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - shell: sh
      run: '"$GITHUB_ACTION_PATH/set-up"'
      env:
        CRUFT_ARCHIVE: ${{ inputs.archive }}
        CRUFT_SHA256: ${{ inputs.sha256 }}
        CRUFT_POLICY: ${{ inputs.policy }}
    - if: inputs.review != ''
      shell: sh
      run: '"$GITHUB_ACTION_PATH/review"'
      env:
        CRUFT_TARGET: ${{ inputs.review }}
        CRUFT_GITHUB_TOKEN: ${{ inputs.token }}
