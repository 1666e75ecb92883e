# A memory card, or a dump of several. results/originals gets a verified copy of each file.
# mtriage run configs/camera.yml --source PATH
folder: results/camera
select:
  name: camera
  config:
    source: card
analyse:
  - name: threshold
  - name: yolo
  - name: ocr
  - name: plan-summary
