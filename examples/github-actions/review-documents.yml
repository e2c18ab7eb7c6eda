# Validates and plans the documents in desired/ on each pull request. Copy it to .github/workflows/, and set these variables:
#
#   HOLDFAST_VERSION            a release tag or commit of Holdfast
#   HOLDFAST_PROJECT            where Holdfast is deployed; leave it unset to plan with no deployment
#   WORKLOAD_IDENTITY_PROVIDER  projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER
#   PLAN_SERVICE_ACCOUNT        an account that can only read, and is not Holdfast's own; docs/guide.md lists its roles
#
# A pull request's author chooses what the commands print. So it goes to the job's summary as an indented code block, and
# never to the log, where the runner would obey workflow commands in it. Anyone who can see the run can read the summary.
name: Review Holdfast documents

on:
  pull_request:
    paths: ["desired/**"]

permissions:
  contents: read

env:
  HOLDFAST_VERSION: ${{ vars.HOLDFAST_VERSION }}

jobs:
  validate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - run: go install "github.com/holdfast/holdfast/cmd/holdfast@$HOLDFAST_VERSION"
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - id: validate
        name: Validate (results are in the summary)
        run: |
          holdfast validate desired > "$RUNNER_TEMP/output" 2>&1 && code=0 || code=$?
          sed 's/^/    /' "$RUNNER_TEMP/output" >> "$GITHUB_STEP_SUMMARY"
          exit "$code"

  plan:
    needs: validate
    # A fork gets no credentials, so its documents are only validated.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}
      - run: go install "github.com/holdfast/holdfast/cmd/holdfast@$HOLDFAST_VERSION"
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: google-github-actions/auth@v2
        with:
          workload_identity_provider: ${{ vars.WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.PLAN_SERVICE_ACCOUNT }}
      - id: plan
        name: Plan (results are in the summary)
        env:
          HOLDFAST_PROJECT: ${{ vars.HOLDFAST_PROJECT }}
        run: |
          holdfast plan desired ${HOLDFAST_PROJECT:+--prune} > "$RUNNER_TEMP/output" 2>&1 && code=0 || code=$?
          sed 's/^/    /' "$RUNNER_TEMP/output" >> "$GITHUB_STEP_SUMMARY"
          # 2 means that something would change, which is what a pull request is for.
          [ "$code" -eq 0 ] || [ "$code" -eq 2 ]
