name: fixfloor gate
description: Fail a pull request that edits a check, until a person has approved that edit.
branding:
  icon: shield
  color: green

inputs:
  base:
    description: The revision to compare with. By default, the pull request's base branch, or the commit before a push.
  approved:
    description: IDs that a person has approved, separated by commas. A label "fixfloor:ID" on the pull request approves that ID too.
  reason:
    description: The argument for the edits to checks. By default, a line of the pull request's text that starts with "Check-Change:".
  derivation:
    description: How the diff was made (rule, codegen, pattern or inferred). If set, the whole floor applies and not only the side.
  advisory:
    description: If true, report and do not fail.
    default: "false"
  working-directory:
    description: A folder of the repository to judge.
    default: .

outputs:
  side:
    description: source, neutral or signal.
    value: ${{ steps.gate.outputs.side }}
  id:
    description: The ID by which the diff's edits to checks are approved.
    value: ${{ steps.gate.outputs.id }}

runs:
  using: composite
  steps:
    - name: Build fixfloor
      shell: bash
      env:
        GOFLAGS: -buildvcs=false
        GOTOOLCHAIN: auto
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/fixfloor-bin/" ./cmd/fixfloor

    - name: Judge the diff
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # What others wrote reaches the script as variables, never as its text.
      env:
        BASE: ${{ inputs.base || github.event.merge_group.base_sha || (github.base_ref && format('origin/{0}', github.base_ref)) || (github.event_name == 'push' && !github.event.forced && github.event.before) || '' }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        APPROVED: ${{ inputs.approved }}
        LABELS: ${{ join(github.event.pull_request.labels.*.name, ',') }}
        REASON: ${{ inputs.reason }}
        BODY: ${{ github.event.pull_request.body }}
        DERIVATION: ${{ inputs.derivation }}
        ADVISORY: ${{ inputs.advisory }}
      run: |
        # The first push of a branch has only zeros for the commit before it.
        if [[ -z "${BASE//0/}" ]]; then BASE="origin/$DEFAULT_BRANCH"; fi
        if [[ -z "$REASON" ]]; then REASON=$(tr -d '\r' <<<"$BODY" | sed -n 's/^Check-Change: *//p'); fi
        IFS=, read -ra labels <<<"$LABELS"
        for label in ${labels[@]+"${labels[@]}"}; do
          if [[ "$label" == fixfloor:* ]]; then APPROVED+=",${label#fixfloor:}"; fi
        done

        gate=("$RUNNER_TEMP/fixfloor-bin/fixfloor" gate "--base=$BASE" "--approved=${APPROVED//$'\n'/,}" "--reason=$REASON")
        if [[ -n "$DERIVATION" ]]; then gate+=("--derivation=$DERIVATION"); fi

        "${gate[@]}" --advisory --format markdown >>"$GITHUB_STEP_SUMMARY"
        "${gate[@]}" --advisory --format json | sed -En 's/^ {6}"(id|side)": "([a-z0-9]+)",$/\1=\2/p' >>"$GITHUB_OUTPUT"
        if [[ "$ADVISORY" == true ]]; then gate+=(--advisory); fi
        "${gate[@]}" --format github
