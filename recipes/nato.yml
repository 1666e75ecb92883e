# Rebuilds the pack that ships: mtriage train recipes/nato.yml
# The data is not part of this repository; docs/packs.md says what it is.
output: ../../packs/nato
minutes: 480              # on 2 cores
start: pretrained         # `shipped` goes on from the weights in the package
overlays: ../../shared/data/overlays/data.yaml
marks: ../labels/tartu/train
# fonts: ../../fonts      # handwriting fonts for the recogniser; fonts.md lists those that were used
drawn: ../../shared/data/drawn
test_sets: [a]
shares: {strokes: 0.3, classifier: 0.3, detector: 0.22, glyphs: 0.07, words: 0.08, units: 0.03}
weights:                  # how often each symbol is generated; the rest have 1
  support_by_fire: 7
  attack: 7
  attack_by_fire: 4.5
  ambush: 3.5
  guard: 3
  advance_to_contact: 2.5
  screen: 2.2
  block: 2
  counterattack: 1.8
  main_attack: 1.5
  cover: 1.5
  withdraw: 1.5
  fix: 1.3
credit: >
  The overlays and photos were drawn and labelled by the University of Tartu NATO Symbols team and those
  who drew for it (github.com/aralacikalin/NatoSymbols). That repository states no licence.
