# A folder of scans, photos, PDFs or videos. The results mirror it.
# mtriage run configs/local.yml --source PATH
folder: results/local
select:
  name: local
  config:
    source: scans
    # exclude: [drafts, '*.bmp']
analyse:
  - name: threshold
  - name: yolo
  - name: ocr
  - name: plan-summary
