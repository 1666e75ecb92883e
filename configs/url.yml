# Videos and pictures from the web. It needs the extra `web`.
# mtriage run configs/url.yml --source ADDRESS
folder: results/url
select:
  name: url
  config:
    source: addresses.txt   # one on each line; or a list of addresses
    # search: exercise overlay
    # uploaded_after: 2024-01-31
analyse:
  - name: threshold
  - name: yolo
  - name: ocr
  - name: plan-summary
