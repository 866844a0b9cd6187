name: skillctl doctor
description: Check a repository's Agent Skills, and annotate what makes an agent skip one.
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
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  sync:
    description: First install what the project's lock records, for skills that git ignores.
    default: "false"
  sync-check:
    description: Also fail if the project's skills or patches differ from its lock.
    default: "false"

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

    - name: Run skillctl doctor
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_AGENTS: ${{ inputs.agents }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SYNC: ${{ inputs.sync }}
        INPUT_SYNC_CHECK: ${{ inputs.sync-check }}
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
        if [ "$INPUT_SYNC" = true ]; then "$skillctl" sync --project || status=$?; fi
        if [ "$INPUT_SYNC_CHECK" = true ]; then "$skillctl" sync --check --project || status=$?; fi
        args=()
        for agent in ${INPUT_AGENTS//,/ }; do args+=("--agent=$agent"); done
        for rule in ${INPUT_IGNORE//,/ }; do args+=("--ignore=$rule"); done
        if [ "$INPUT_STRICT" = true ]; then args+=(--strict); fi
        if [ "$INPUT_ALLOW_EMPTY" = true ]; then args+=(--allow-empty); fi
        args+=(--)
        while read -r path; do
          if [ -n "$path" ]; then args+=("$path"); fi
        done <<< "$INPUT_PATHS"
        if [ -n "$INPUT_SARIF_FILE" ]; then
          mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
          # The run below reports the same findings, and sets the exit code.
          "$skillctl" doctor --format sarif "${args[@]}" > "$INPUT_SARIF_FILE" || true
        fi
        "$skillctl" doctor --format github "${args[@]}"
        exit "$status"
