- id: xpuify
  name: No new CUDA lock-in
  entry: xpuify assess --quiet --baseline xpuify-baseline.sarif
  language: python
  pass_filenames: false
  always_run: true
