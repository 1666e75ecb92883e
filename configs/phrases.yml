# Ranks videos by the symbols and phrases in them, in results/phrases/video/derived/rank/__RANKING.
# mtriage run configs/phrases.yml --source PATH
folder: results/phrases
select:
  name: video
  config: {source: videos}
analyse:
  - name: frames
    config: {fps: 1, format: none}
  - name: image-dedup
    config: {format: jpg}
  - name: yolo              # or your own detector: config: {model: best.onnx}
  - name: filter            # drops the frames in which nothing was found
  - name: ocr
    config:
      read: page
      phrases: [phase line, assembly area]
  - name: rank
