# A folder that a scanner writes to. Add --watch to keep the results current.
# mtriage run configs/inbox.yml --source PATH
folder: results/inbox
select:
  name: inbox
  config:
    source: inbox
    # archive: scanned    # move each file here once its result is stored
analyse:
  - name: threshold
  - name: yolo
  - name: ocr
  - name: plan-summary
