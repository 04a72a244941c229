name: ML-Agents migrate check
description: Fails if an ML-Agents asset needs updating, or if an agent does not fit its model. It does not need Unity.
branding:
  icon: check-circle
  color: blue

inputs:
  paths:
    description: The projects, folders or files to check, one on each line.
    default: .
  options:
    description: More options for `migrate --check`, separated by spaces, such as `--strict --backend all`.
    default: ""
  format:
    description: The report's format. `github` annotates the pull request.
    default: github
  output:
    description: A file for the report, in place of the log.
    default: ""
  html:
    description: A file for the self-contained HTML report.
    default: ""
  python-version:
    description: The Python that runs the check. It stays on the PATH for the job's later steps.
    default: "3.12"

runs:
  using: composite
  steps:
    # With `update-environment: false`, Python cannot find its shared library on self-hosted runners or in containers.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}

    - id: restore
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/migrate-cache
        key: migrate-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ github.sha }}
        restore-keys: migrate-${{ runner.os }}-${{ runner.arch }}-

    - name: Install migrate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/migrate-venv"
        "$PYTHON" -m pip --python "$RUNNER_TEMP/migrate-venv" install --quiet "$GITHUB_ACTION_PATH"

    - name: Check
      shell: bash
      env:
        MIGRATE_CACHE_DIR: ${{ runner.temp }}/migrate-cache
        CHECK_PATHS: ${{ inputs.paths }}
        CHECK_OPTIONS: ${{ inputs.options }}
        CHECK_FORMAT: ${{ inputs.format }}
        CHECK_OUTPUT: ${{ inputs.output }}
        CHECK_HTML: ${{ inputs.html }}
      run: |
        scripts=bin
        if [[ "$RUNNER_OS" == Windows ]]; then scripts=Scripts; fi
        read -r -a options <<< "${CHECK_OPTIONS//$'\n'/ }"
        if [[ -n "$CHECK_HTML" ]]; then options+=(--html "$CHECK_HTML"); fi
        paths=()
        while IFS= read -r path; do
          if [[ -n "$path" ]]; then paths+=("$path"); fi
        done <<< "$CHECK_PATHS"
        if [[ -n "$CHECK_OUTPUT" ]]; then exec > "$CHECK_OUTPUT"; fi
        "$RUNNER_TEMP/migrate-venv/$scripts/migrate" --check --format "$CHECK_FORMAT" "${options[@]}" -- "${paths[@]}"

    # Also after a failed check, since that is when the job runs again.
    - if: ${{ !cancelled() && steps.restore.outputs.cache-primary-key && steps.restore.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/migrate-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}
