# A merge request can change .gitlab-ci.yml. So keep this file in another project, and name it under
# Settings > CI/CD > General pipelines > CI/CD configuration file. Set CRUFT_ARCHIVE and CRUFT_SHA256 as variables.
default:
  image: node:22-bookworm
  before_script:
    - tools=$(mktemp -d)
    - curl --fail --silent --show-error --location --output "$tools/cruft.tar.gz" --url "$CRUFT_ARCHIVE"
    - echo "$CRUFT_SHA256  $tools/cruft.tar.gz" | sha256sum --check --quiet
    - tar -C "$tools" -xzf "$tools/cruft.tar.gz"
    - export PATH="$tools/cruft/bin:$PATH"

variables:
  GIT_DEPTH: '0'

test:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - cruft wrap install --policy locked
    - export PATH="$HOME/.cruft/bin:$PATH"
    - cruft policy accept
    - npm ci
    - npm test

review:
  rules:
    # In a fork's own pipeline, the target branch would be the fork's.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    # The settings, approvals and waivers that count are then the target branch's.
    - git fetch --quiet origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - git checkout --quiet --force --detach FETCH_HEAD
    - git clean --quiet -ffdx
    - cruft review --ref "$CI_COMMIT_SHA" --timeout 600000 || status=$?
    - rm -f review.md && cruft report latest --format markdown >review.md
    - exit "${status:-0}"
  artifacts:
    when: always
    expose_as: cruft review
    paths: [review.md]
