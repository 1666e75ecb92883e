# Run this with: mtriage run config.yml
# Paths start at this file. `mtriage plugins NAME` lists a step's options.

folder: results           # gets report.html, summary.md and results.jsonl

select:
  name: local             # or inbox, camera, video
  config:
    source: samples       # your overlays: a folder, a file, or a pattern such as 'scans/*.pdf'

analyse:
  - name: threshold       # separates ink from background
  - name: yolo            # finds and names the symbols
  - name: ocr             # reads the letters that tell look-alikes apart
  - name: marks           # reads units, words, control measures and grid marks
  - name: link            # ties tasks to their units and targets, and names to marks
  - name: place           # puts each sheet on its grid; for a GIS, add `config: {square: 35VME}`
  - name: plan-summary    # puts each plan into words
