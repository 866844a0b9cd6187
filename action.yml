name: skillctl doctor
description: Check a repository's Agent Skills, and say what a pull request changes in them.
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: Skills or trees of skills, one on each line. By default, the whole repository.
    default: ""
  agents:
    description: Ids of the agents that must load every skill, separated by spaces or commas.
    default: ""
  ignore:
    description: Rules to leave out, separated by spaces or commas.
    default: ""
  strict:
    description: Fail on warnings too.
    default: "false"
  allow-empty:
    description: Pass when there is no skill.
    default: "false"
  base:
    description: >-
      A branch, tag or commit. Only findings that are new since then count, and the job's summary
      gets a review of the change. By default it is a pull request's base branch; "none" turns it off.
    default: ""
  token:
    description: Fetches the base of a private repository, if the checkout kept no credentials.
    default: ${{ github.token }}
  sarif-file:
    description: Also write all the findings, old and new, to this file as SARIF.
    default: ""
  sync:
    description: First install what the project's lock records, for skills that git ignores.
    default: "false"
  sync-check:
    description: Also fail if the project's skills or patches differ from its lock, or break its policy.
    default: "false"
  verify:
    description: As sync-check, and also fail if the lock is not what its sources have.
    default: "false"

outputs:
  review-file:
    description: The path of the review, in Markdown. Empty if there is no base.
    value: ${{ steps.check.outputs.review-file }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        # This leaves the job's own Python alone. The steps below then set LD_LIBRARY_PATH
        # themselves, without which libpython is not found on a self-hosted runner.
        update-environment: false

    - name: Install skillctl from this action's checkout
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [ "${RUNNER_OS-}" = Linux ]; then
          export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        # Without -I, Python would import a logging.py or a pip/ from the checked repository.
        # The Pythons that venv and pip start do not inherit -I, so they get an empty path too.
        cd "$RUNNER_TEMP"
        unset PYTHONPATH
        "$PYTHON" -I -m venv "$RUNNER_TEMP/skillctl"
        "$PYTHON" -I -m pip --python "$RUNNER_TEMP/skillctl" install --quiet "$GITHUB_ACTION_PATH"

    - name: Fetch the base commit
      id: base
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        base=${INPUT_BASE-}
        # Under pull_request_target the checkout is the base itself, so nothing would be new.
        if [ -z "$base" ] && [ "${GITHUB_EVENT_NAME-}" = pull_request ]; then
          base="refs/heads/$GITHUB_BASE_REF"
        fi
        # The "before" of a branch's first push is all zeros.
        if [[ $base =~ ^(none|0*)$ ]]; then exit 0; fi
        fetch() {
          # git asks the helper only if the server wants a login, and stores nothing.
          # shellcheck disable=SC2016
          local helper='!f() { echo username=x-access-token; echo "password=$INPUT_TOKEN"; }; f'
          GIT_TERMINAL_PROMPT=0 git -c "credential.$GITHUB_SERVER_URL.helper=" \
            -c "credential.$GITHUB_SERVER_URL.helper=$helper" \
            fetch --quiet --no-tags --no-recurse-submodules "$@"
        }
        is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }
        if ! commit=$(git rev-parse --quiet --verify --end-of-options "$base^{commit}"); then
          depth=()
          if is_shallow; then depth=(--depth=1); fi
          if ! fetch "${depth[@]}" -- origin "${base#origin/}"; then
            echo "::error::Cannot fetch the base. Name a branch, a tag or a full commit id of origin."
            exit 1
          fi
          commit=$(git rev-parse "FETCH_HEAD^{commit}")
        fi
        # The comparison starts where the two histories meet.
        for more in --deepen=8 --deepen=256 --unshallow; do
          if git merge-base "$commit" HEAD > /dev/null || ! is_shallow; then break; fi
          fetch "$more" -- origin "$commit" "$(git rev-parse HEAD)"
        done
        echo "commit=$commit" >> "$GITHUB_OUTPUT"

    - name: Run skillctl doctor
      id: check
      shell: bash
      env:
        BASE_COMMIT: ${{ steps.base.outputs.commit }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_AGENTS: ${{ inputs.agents }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SYNC: ${{ inputs.sync }}
        INPUT_SYNC_CHECK: ${{ inputs.sync-check }}
        INPUT_VERIFY: ${{ inputs.verify }}
      run: |
        set -f
        unset PYTHONPATH # A job may have put the checked repository on it.
        if [ "${RUNNER_OS-}" = Linux ]; then
          python=$(readlink -f "$RUNNER_TEMP/skillctl/bin/python")
          export LD_LIBRARY_PATH="${python%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        skillctl="$RUNNER_TEMP/skillctl/bin/skillctl"
        [ -e "$skillctl" ] || skillctl="$RUNNER_TEMP/skillctl/Scripts/skillctl.exe"
        # A failure here is held back, so that doctor still annotates the pull request.
        status=0
        logged() {
          # The output may quote a skill, which must not give the runner a command.
          local resume="skillctl-$RANDOM$RANDOM$RANDOM$RANDOM"
          echo "::stop-commands::$resume" >&2
          "$@" || status=$?
          echo "::$resume::" >&2
        }
        if [ "$INPUT_SYNC" = true ]; then logged "$skillctl" sync --project >&2; fi
        if [ "$INPUT_VERIFY" = true ]; then
          logged "$skillctl" sync --check --verify --project >&2
        elif [ "$INPUT_SYNC_CHECK" = true ]; then
          logged "$skillctl" sync --check --project >&2
        fi
        args=() since=()
        for agent in ${INPUT_AGENTS//,/ }; do args+=("--agent=$agent"); done
        if [ -n "$BASE_COMMIT" ]; then
          since=("--base=$BASE_COMMIT")
          review=$(mktemp "$RUNNER_TEMP/skillctl-review.XXXXXX")
          logged "$skillctl" diff "${since[@]}" --format markdown "${args[@]}" > "$review"
          cat "$review" >> "$GITHUB_STEP_SUMMARY"
          echo "review-file=$review" >> "$GITHUB_OUTPUT"
        fi
        for rule in ${INPUT_IGNORE//,/ }; do args+=("--ignore=$rule"); done
        if [ "$INPUT_STRICT" = true ]; then args+=(--strict); fi
        if [ "$INPUT_ALLOW_EMPTY" = true ]; then args+=(--allow-empty); fi
        args+=(--)
        while read -r path; do
          if [ -n "$path" ]; then args+=("$path"); fi
        done <<< "$INPUT_PATHS"
        if [ -n "$INPUT_SARIF_FILE" ]; then
          mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
          # Code scanning would take a finding that is left out for one that is fixed.
          # The run below sets the exit code.
          "$skillctl" doctor --format sarif "${args[@]}" > "$INPUT_SARIF_FILE" || true
        fi
        "$skillctl" doctor --format github "${since[@]}" "${args[@]}"
        exit "$status"
