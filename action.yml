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
  token:
    description: For a merge queue, whose events carry no labels. It reads those of the queued pull request.
    default: ${{ github.token }}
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
        QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        GH_TOKEN: ${{ github.event_name == 'merge_group' && inputs.token || '' }}
      run: |
        # The first push of a branch has only zeros for the commit before it.
        if [[ -z "${BASE//0/}" ]]; then BASE="origin/$DEFAULT_BRANCH"; fi
        # A merge queue names its pull request only in gh-readonly-queue/BRANCH/pr-NUMBER-SHA.
        queued=
        if [[ "$QUEUE_REF" =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then
          queued=${BASH_REMATCH[1]}
          pull="repos/$GITHUB_REPOSITORY/pulls/$queued"
          if ! LABELS=$(gh api "$pull" --jq '[.labels[].name] | join(",")') || ! BODY=$(gh api "$pull" --jq '.body // ""'); then
            echo "::warning title=fixfloor::The labels of #$queued could not be read. The job needs gh, and the permission pull-requests: read."
            LABELS= BODY=
          fi
        fi
        if [[ -z "$REASON" ]]; then REASON=$(tr -d '\r' <<<"$BODY" | sed -n 's/^Check-Change: *//p'); fi
        IFS=, read -ra labels <<<"$LABELS"
        for label in ${labels[@]+"${labels[@]}"}; do
          if [[ "$label" == fixfloor:* ]]; then APPROVED+=",${label#fixfloor:}"; fi
        done

        gate=("$RUNNER_TEMP/fixfloor-bin/fixfloor" gate "--base=$BASE" "--approved=${APPROVED//$'\n'/,}" "--reason=$REASON")
        if [[ -n "$DERIVATION" ]]; then gate+=("--derivation=$DERIVATION"); fi
        # A label may be for one commit, and the queue may have squashed them. So the
        # edits that pass in the pull request itself are approved one by one.
        if [[ -n "$queued" && -n "$APPROVED" ]] && git fetch --quiet origin "refs/pull/$queued/head" &&
          passed=$("${gate[@]}" --to FETCH_HEAD --format json); then
          gate+=("--approved=$(sed -En 's/^ +"id": "([0-9a-f]{8})",$/\1/p' <<<"$passed" | paste -sd, -)")
        fi

        "${gate[@]}" --advisory --format markdown >>"$GITHUB_STEP_SUMMARY"
        decided=$("${gate[@]}" --advisory --format json)
        sed -En 's/^ {6}"(id|side)": "([a-z0-9]+)",$/\1=\2/p' <<<"$decided" >>"$GITHUB_OUTPUT"
        if grep -q '^ \{6\}"status": "awaiting-user",$' <<<"$decided"; then
          label="fixfloor:$(sed -En 's/^ {6}"id": "([a-z0-9]+)",$/\1/p' <<<"$decided")"
          echo "To approve this, a reviewer gives the pull request the label \`$label\`." | tee -a "$GITHUB_STEP_SUMMARY"
        fi
        if [[ "$ADVISORY" == true ]]; then gate+=(--advisory); fi
        "${gate[@]}" --format github
