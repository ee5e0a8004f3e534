- id: xpuify
  name: No new CUDA lock-in
  entry: xpuify assess --format sarif -o /dev/null --baseline xpuify-baseline.sarif
  language: python
  pass_filenames: false
