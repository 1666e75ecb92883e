# A video, or a folder of them: one sharp frame for each sheet that is held still.
# mtriage run configs/video.yml --source PATH
folder: results/video
select:
  name: video
  config:
    source: videos
    # rate: 1/2           # or a frame every two seconds
analyse:
  - name: threshold
  - name: yolo
  - name: ocr
  - name: plan-summary
