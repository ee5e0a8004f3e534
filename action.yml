name: xpuify
description: Fail on CUDA lock-in that is not in a baseline, and show it in code scanning.

inputs:
  baseline:
    description: A committed report from `xpuify assess -o FILE.sarif`. If empty, only fail-on is applied.
    default: xpuify-baseline.sarif
  fail-on:
    description: Also fail at this verdict or a worse one, partial or blocked.
    default: ""
  upload:
    description: Send the findings to code scanning, which needs the permission security-events write.
    default: "true"

outputs:
  verdict:
    description: COMPLETE, PARTIAL or BLOCKED.
    value: ${{ steps.assess.outputs.verdict }}
  sarif:
    description: The path of the report.
    value: ${{ steps.assess.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m pip install --quiet --target "$RUNNER_TEMP/xpuify" "$GITHUB_ACTION_PATH"

    # -P keeps the project's files from being imported in place of xpuify's.
    - id: assess
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PYTHONPATH: ${{ runner.temp }}/xpuify
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        sarif=$RUNNER_TEMP/xpuify.sarif status=0 token=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
        echo "::stop-commands::$token"  # A file's name must not be taken for a command to the runner.
        line=$("$PYTHON" -P -m xpuify assess -o "$sarif" ${BASELINE:+"--baseline=$BASELINE"} ${FAIL_ON:+"--fail-on=$FAIL_ON"} 2>"$RUNNER_TEMP/xpuify.log") || status=$?
        cat "$RUNNER_TEMP/xpuify.log"
        echo "::$token::"
        if [ -n "$line" ]; then
          echo "$line" | tee -a "$GITHUB_STEP_SUMMARY"
          printf 'verdict=%s\nsarif=%s\n' "${line##* }" "$sarif" >> "$GITHUB_OUTPUT"
        fi
        exit $status

    - if: ${{ !cancelled() && inputs.upload == 'true' && steps.assess.outputs.sarif != '' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.assess.outputs.sarif }}
        category: xpuify
