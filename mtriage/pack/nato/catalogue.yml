# NATO mission-task symbols. docs/packs.md describes the notation.
format: 1
lettered: [security, retrograde, cross, axis]

symbols:
  advance_to_contact:
    meaning: move forward to find the enemy and make or regain contact
    family: axis
    directed: true
    forms:
      - points:
          <<: &axis
            neck: [o, 90, [0.3, 0.5, 0.6]]
            wing: [neck, [70, 92, 125], [0.15, 0.4, 0.85]]
            tip: [o, 0, [0.5, 1.05, 1.9]]
            t1: [o, 180, [0.5, 1.1, 3]]
            t2: [t1, [125, 180, 235], [0.4, 1.3, 5]]
            t3: [t2, [95, 180, 265], [0.3, 1.3, 5]]
            rear: [t3, 180, 0.7]
            goal: [tip, 0, 0.6]
          z0: [o, [35, 45, 55], [0.6, 0.7, 0.8]]
          z1: [z0, [15, 42, 70], [0.35, 0.6, 1.1]]
          z2: [z1, [130, 175, 215], [0.12, 0.25, 0.45]]
          z3: [z2, [15, 42, 70], [0.4, 0.7, 1.3]]
        strokes:
          - &shaft {curve: o t1 t2 t3, beside: neck}
          - &other_shaft {curve: o t1 t2 t3, beside: neck'}
          - &broad_head {line: neck wing tip wing' neck'}
          - &name {curve: t3 t2 t1 o, hidden: true, write: "?", chance: 0.55}
          - {line: z0 z1 z2 z3, head: arrow, both: true}
        near: &axis_near {rear: unit, goal: objective}
  ambush:
    meaning: strike a moving or halted enemy by surprise from hiding
    directed: true
    forms:
      - points:
          end: [o, [103, 120, 138], 1]
          mid: [o, [96, 102, 108], 0.52]
          tip: [o, [-12, 0, 12], [0.6, 1.5, 8]]
          rear: [o, 180, [0.7, 1.1, 1.6]]
          post: [o, 180, [0.8, 1.3, 1.8]]
        strokes:
          - curve: end' mid' o mid end
            ticks: {count: [4, 6, 9], length: [-0.25, -0.5, -0.95], angle: 180}
          - {line: o tip, head: arrow}
        near: {rear: unit, post: position}
        weight: 2
      - points:
          top: [o, 0, 1]
          start: [o, [-85, -60, -50], 1]
          tip: [top, [-10, 0, 10], [0.6, 1.4, 8]]
        strokes:
          - arc: [o, start, [105, 125, 165]]
            ticks: {count: [4, 6, 8], length: [-0.2, -0.35, -0.55]}
          - {line: top tip, head: arrow}
        near: {o: unit}
      - points:
          top: [o, 0, 1]
          start: [o, [-95, -70, -50], 1]
          tip: [top, [-25, 0, 25], [2.5, 5, 10]]
        strokes:
          - arc: [o, start, [110, 140, 190]]
            ticks: {count: [4, 6, 9], length: [-0.25, -0.4, -0.7]}
          - {line: top tip, head: arrow}
        near: {o: unit}
  attack:
    meaning: advance along this axis to defeat the enemy or take ground
    family: axis
    directed: true
    forms:
      - points: *axis
        strokes: [*shaft, *other_shaft, *broad_head, *name]
        near: *axis_near
        weight: 3
      - points:
          <<: *axis
          t1: [o, 180, [0.3, 0.6, 2.5]]
          t2: [t1, [165, 180, 195], [0.3, 0.6, 2.5]]
          t3: [t2, [160, 180, 200], [0.2, 0.6, 2.5]]
        strokes: [*shaft, *other_shaft, *broad_head, *name, {line: neck neck', chance: 0.15}]
        near: *axis_near
        weight: 1.5
      - points:
          <<: *axis
          t1: [o, 180, [1, 2, 4]]
          t2: [t1, [110, 150, 200], [2, 4, 7]]
          t3: [t2, [70, 160, 250], [2, 4, 7]]
        strokes: [*shaft, *other_shaft, *broad_head, *name]
        near: *axis_near
      - points: {<<: *axis, wing: [neck, [70, 92, 125], [0.1, 0.25, 0.6]]}
        strokes: [*shaft, *other_shaft, *broad_head]
        near: {t1: unit, t2: unit, t3: unit, tip: objective}
        weight: 1.2
      - points:
          <<: *axis
          wing: [neck, [70, 95, 135], [0.1, 0.3, 0.7]]
          t1: [o, [165, 180, 195], [0.6, 2, 5]]
          t2: [t1, [105, 150, 200], [1, 3, 6]]
          t3: [t2, [85, 150, 215], [0.5, 2, 5]]
        strokes:
          - {line: o t1 t2 t3, beside: neck}
          - {line: o t1 t2 t3, beside: neck'}
          - *broad_head
          - *name
        near: {t2: unit, rear: unit, tip: objective}
        weight: 1.2
  attack_by_fire:
    meaning: fire on the enemy from a distance, without closing with them
    directed: true
    forms:
      - points:
          end: [o, [84, 90, 102], 1]
          foot: [end, [110, 142, 175], [0.4, 0.9, 1.7]]
          tip: [o, [-22, 0, 22], [0.8, 1.9, 8]]
          rear: [o, 180, [0.7, 1.2, 2]]
        strokes:
          - {line: foot' end' end foot}
          - {line: o tip, head: arrow}
        near: {rear: unit}
        weight: 3
      - points:
          end: [o, [88, 96, 105], [0.5, 0.7, 1]]
          foot: [end, [120, 150, 180], [0.5, 0.9, 1.5]]
          tip: [o, [-30, 0, 30], [0.7, 1.4, 4]]
          rear: [o, 180, [0.8, 1.3, 2]]
        strokes:
          - {curve: foot' end' o end foot}
          - {line: o tip, head: arrow}
        near: {rear: unit}
      - points:
          end: [o, [84, 90, 102], 1]
          foot: [end, [110, 142, 175], [0.4, 0.9, 1.7]]
          tip: [o, [-25, 0, 25], [5, 9, 18]]
          rear: [o, 180, [1, 1.6, 2.5]]
        strokes: [{line: foot' end' end foot}, {line: o tip, head: arrow}]
        near: {rear: unit}
        weight: 0.5
  block:
    meaning: stop the enemy from passing along this approach
    letter: B
    directed: true
    forms:
      - points: {end: [o, [84, 90, 96], 1], tail: [o, [170, 180, 190], [0.8, 2, 5]]}
        near: {tail: unit}
        strokes:
          - {line: end' end}
          - {line: tail o, letter: [0.3, 0.58, 0.75]}
  breach:
    meaning: force a way through an obstacle or a defence
    letter: B
    directed: true
    forms:
      - points: {end: [o, 90, 1], tip: [end, [-6, 0, 8], [1.2, 2.4, 4.5]]}
        strokes:
          - {line: end' end, letter: [0.42, 0.5, 0.58]}
          - {line: end tip, head: slash, both: true}
  clear:
    meaning: remove every enemy force from an area
    letter: C
    directed: true
    forms:
      - points:
          tip: [o, 90, 1]
          bar: [o, 0, [0, 0.06, 0.35]]
          end: [bar, 90, [1.05, 1.3, 1.7]]
          tail: [o, 180, [1.3, 3, 7]]
          side: [tail, 90, [0.85, 1, 1.1]]
        strokes:
          - {line: end' end, chance: 0.9}
          - {line: tail o, head: arrow, letter: [0.3, 0.55, 0.68]}
          - {line: side tip, head: arrow, both: true}
  contain:
    meaning: hold the enemy within an area so that they cannot leave it
    letter: C
    directed: true
    forms:
      - points: {start: [o, [65, 88, 100], 1]}
        strokes:
          - arc: [o, start, [165, 185, 225]]
            ticks: {count: [5, 7, 11], length: [-0.18, -0.33, -0.5]}
        weight: 3
      - points: {start: [o, [65, 88, 100], 1], tail: [o, 180, [0.1, 0.4, 0.5]], far: [o, 0, [0.6, 1, 2]]}
        strokes:
          - arc: [o, start, [165, 185, 225]]
            ticks: {count: [5, 7, 11], length: [-0.18, -0.3, -0.4]}
            letter: 0.5
          - {line: far tail, head: arrow, chance: 0.4}
  control:
    meaning: keep enough hold on an area that the enemy cannot use it
    letter: C
    family: ring
    forms:
      - points: {back: [o, 90, 1], half: [o, [88, 90, 92], 1]}
        strokes:
          - {arc: [o, back, [140, 162, 174]], head: arrow, letter: 0.001}
          - {arc: [o, half, [-140, -162, -174]], head: arrow}
        near: &ring_near {o: content}
  counterattack:
    meaning: strike back at an attacking enemy to regain ground or break the attack
    letter: CATK
    family: axis
    directed: true
    forms:
      - points: *axis
        strokes:
          - *shaft
          - *other_shaft
          - *broad_head
          - &catk {curve: t3 t2 t1 o, hidden: true, write: CATK}
        near: *axis_near
      - points: *axis
        strokes:
          - {<<: *shaft, dashed: true}
          - {<<: *other_shaft, dashed: true}
          - {<<: *broad_head, dashed: true}
          - *catk
        near: *axis_near
        weight: 0.5
      - points: {<<: *axis, word: [o, [70, 90, 110], 0.6], tip: [o, 0, [1, 1.3, 1.9]]}
        strokes: [*shaft, *other_shaft, *broad_head, {line: word' word, hidden: true, write: CATK}]
        weight: 0.3
  cover:
    meaning: protect the main force by fighting well out from it, independently, to gain time
    letter: C
    family: security
    forms: &security
      - points:
          start: [o, 90, [0.55, 0.9, 1.4]]
          z1: [start, [75, 90, 110], [0.5, 1.1, 1.7]]
          z2: [z1, [200, 228, 255], [0.3, 0.7, 1.1]]
          tip: [z2, [70, 90, 115], [0.9, 1.6, 2.6]]
        strokes: &arms [{line: start z1 z2 tip, head: arrow, letter: 0, both: true}]
        near: &security_near {o: unit}
      - points:
          start: [o, [60, 80, 100], [0.4, 0.7, 1.4]]
          z1: [start, [20, 45, 70], [0.5, 1.1, 2.6]]
          z2: [z1, [150, 185, 215], [0.2, 0.42, 0.75]]
          tip: [z2, [15, 45, 70], [0.7, 1.4, 3]]
        strokes: *arms
        near: *security_near
      - points:
          start: [o, [60, 80, 100], [0.4, 0.7, 1.4]]
          z1: [start, [5, 35, 70], [0.5, 1.1, 2.6]]
          z2: [z1, [-125, -100, -70], [0.2, 0.38, 0.7]]
          tip: [z2, [5, 35, 70], [0.7, 1.4, 3]]
        strokes: *arms
        near: *security_near
        weight: 0.7
      - points:
          start: [o, [70, 90, 110], [0.55, 0.8, 1.1]]
          z1: [start, [-10, 20, 50], [0.4, 0.9, 3]]
          z2: [z1, [130, 170, 215], [0.2, 0.4, 0.7]]
          tip: [z2, [-10, 20, 50], [0.5, 1, 3]]
          post: [o, 180, [0, 0.1, 0.6]]
        strokes: *arms
        near: {post: unit, o: unit}
      - points:
          start: [o, [50, 80, 110], [0.5, 0.8, 1.3]]
          z1: [start, [0, 40, 100], [0.6, 2, 4.5]]
          z2: [z1, [140, 185, 240], [0.2, 0.45, 0.9]]
          tip: [z2, [0, 40, 100], [1, 2.5, 5]]
        strokes: *arms
        near: *security_near
        weight: 0.8
      - points: {start: [o, [60, 80, 100], [0.4, 0.7, 1.2]], tip: [start, [5, 45, 95], [0.6, 1, 2]]}
        strokes: [{line: start tip, head: arrow, letter: 0, both: true}]
        near: *security_near
        weight: 0.35
  delay:
    meaning: slow the enemy down, giving up ground for time without being pinned
    letter: D
    family: retrograde
    directed: true
    forms: &retrograde
      - points: {tip: [o, 0, [1.6, 3.2, 7]], hub: [o, -90, [0.55, 1, 1.2]]}
        strokes:
          - {line: o tip, head: arrow, letter: [0.15, 0.38, 0.6]}
          - {arc: [hub, o, [110, 180, 205]]}
        weight: 2.5
      - points: {tip: [o, 0, [6, 9, 16]], hub: [o, -90, [0.6, 1, 1.2]]}
        strokes:
          - {line: o tip, head: arrow, letter: [0.3, 0.5, 0.7]}
          - {arc: [hub, o, [130, 190, 230]]}
      - points:
          tip: [o, 0, [1.5, 2.5, 4]]
          bend: [o, [175, 185, 200], [1.5, 2.5, 4]]
          hook: [bend, [215, 245, 270], [0.5, 0.9, 1.3]]
          end: [hook, [-75, -35, 0], [0.4, 0.9, 1.8]]
        strokes:
          - {line: o tip, head: arrow, letter: [0.02, 0.1, 0.4]}
          - {curve: o bend hook end}
  deny:
    meaning: keep the enemy from using an area or a facility
    letter: D
    family: ring
    forms:
      - points: &ring {start: [o, [-80, -72, -60], 1]}
        strokes:
          - <<: &loop {arc: [o, start, [285, 322, 348]], head: arrow, letter: [0.4, 0.5, 0.6]}
            ticks: {count: [4, 6, 9], length: [0.18, 0.3, 0.42], shape: tooth}
        near: *ring_near
  destroy:
    meaning: damage the enemy so badly that they cannot fight until rebuilt
    letter: D
    family: cross
    forms:
      - points: &cross {a: [o, [32, 45, 58], [0.85, 1, 1.15]], b: [o, [122, 135, 148], [0.85, 1, 1.15]]}
        strokes: [{line: a' o b}, {line: a o b'}, &centre {line: o, letter: 0.5}]
        near: &cross_near {o: objective}
  disrupt:
    meaning: break up the enemy's formation and timing
    letter: D
    directed: true
    forms:
      - points:
          end: [o, [85, 90, 95], 1]
          left: [o, [-95, -90, -85], 1]
          long: [left, [-4, 0, 4], [1.7, 2.3, 3.6]]
          middle: [o, 0, [1.2, 1.6, 2.4]]
          short: [end, [-4, 0, 4], [0.6, 1.1, 1.7]]
          tail: [o, 180, [0.4, 1.1, 2.2]]
        strokes:
          - {line: o left long, head: arrow}
          - {line: o end short, head: arrow}
          - {line: o middle, head: arrow, letter: [0.25, 0.4, 0.5]}
          - {line: tail o, chance: 0.92}
  fix:
    meaning: keep the enemy from moving from where they are
    letter: F
    directed: true
    forms:
      - points:
          front: [o, 0, [1, 1.6, 2.6]]
          tip: [front, [-8, 0, 8], [0.5, 0.9, 1.6]]
          tail: [o, 180, [0.5, 1.1, 2]]
        strokes:
          - {line: tail o, letter: [0.1, 0.45, 0.6]}
          - {line: o front, zigzag: {count: [3, 4, 8], length: [0.25, 0.5, 0.85]}}
          - {line: front tip, head: arrow}
  guard:
    meaning: protect the main force by fighting to gain time, within reach of its support
    letter: G
    family: security
    forms: *security
  isolate:
    meaning: cut the enemy off from support and from other forces
    letter: I
    family: ring
    forms:
      - points: *ring
        strokes:
          - <<: *loop
            ticks: {count: [4, 6, 9], length: [-0.2, -0.35, -0.52], shape: tooth}
        near: *ring_near
  main_attack:
    meaning: make the attack that carries the main effort along this axis
    family: axis
    directed: true
    forms:
      - points: {<<: *axis, tip: [o, 0, [1, 1.3, 1.9]], inner: [o, 0, [0.4, 0.65, 0.85]]}
        strokes: [*shaft, *other_shaft, *broad_head, *name, {line: neck inner neck'}]
        near: *axis_near
        weight: 2
      - points:
          <<: *axis
          wing: [neck, 90, [0.3, 0.45, 0.7]]
          tip: [o, 0, [0.7, 0.9, 1.2]]
          outer: [tip, 0, [0.25, 0.35, 0.5]]
          edge: [wing, [0, 40, 90], [0.15, 0.25, 0.35]]
        strokes: [*shaft, *other_shaft, *broad_head, *name, {line: wing edge outer edge' wing'}]
        near: *axis_near
  neutralize:
    meaning: make the enemy unable to interfere for a time
    letter: N
    family: cross
    always_dashed: true
    forms:
      - points: *cross
        strokes: [{line: a' o b}, {line: a o b', dashed: true}, *centre]
        near: *cross_near
  occupy:
    meaning: move into an area that is not defended and take control of it
    letter: O
    family: ring
    forms:
      - points: *ring
        strokes: [{<<: *loop, head: cross}]
        near: *ring_near
  penetrate:
    meaning: break through the enemy's defence on a narrow front
    letter: P
    directed: true
    forms:
      - points: &penetrate
          bar: [o, 0, [0, 0.03, 0.2]]
          end: [bar, [85, 90, 95], 1]
          tail: [o, [173, 180, 187], [1.2, 2.6, 5]]
        strokes: [{line: end' end}, {line: tail o, head: arrow}]
        weight: 2
      - points: *penetrate
        strokes: [{line: end' end}, {line: tail o, head: arrow, letter: [0.3, 0.45, 0.55]}]
  retain:
    meaning: keep a position in friendly hands
    letter: R
    family: ring
    forms:
      - points: *ring
        strokes:
          - <<: *loop
            ticks: {count: [8, 13, 22], length: [0.14, 0.27, 0.42]}
        near: *ring_near
  retire:
    meaning: move away from the enemy while not in contact
    letter: R
    family: retrograde
    directed: true
    forms: *retrograde
  screen:
    meaning: watch and give early warning to the main force, fighting only in self-defence
    letter: S
    family: security
    forms: *security
  secure:
    meaning: take or hold a place and keep it from being lost or damaged
    letter: S
    family: ring
    forms:
      - points: *ring
        strokes: [*loop]
        near: *ring_near
  seize:
    meaning: take a place from the enemy by force
    letter: S
    directed: true
    forms:
      - points:
          tip: [o, 0, [0.8, 1.4, 2.2]]
          bend: [o, [185, 215, 230], [0.8, 1.3, 2]]
          start: [bend, [235, 250, 265], [0.5, 0.9, 1.4]]
          hub: [start, [245, 260, 275], [0.35, 0.65, 1]]
        strokes:
          - {arc: [hub, start, [350, 360, 380]]}
          - {curve: start bend o tip, head: arrow, letter: [0.3, 0.45, 0.6]}
        near: {tip: objective}
        weight: 2
      - points:
          tip: [o, 0, [1, 1.8, 3]]
          start: [o, [180, 200, 225], [1, 1.8, 3]]
          hub: [start, [185, 210, 240], [0.3, 0.55, 0.9]]
        strokes:
          - {arc: [hub, start, [350, 360, 380]]}
          - {curve: start o tip, head: arrow, letter: [0.3, 0.45, 0.6]}
  support_by_fire:
    meaning: fire on the enemy to help another force move
    directed: true
    forms:
      - points:
          end: [o, [84, 90, 96], 1]
          foot: [end, [105, 140, 178], [0.25, 0.65, 1.4]]
          tip: [end, [-8, 18, 50], [0.5, 1.25, 3.2]]
          rear: [o, 180, [0.4, 0.8, 1.4]]
        strokes: &support
          - {line: end' end}
          - {line: end foot, both: true}
          - {line: end tip, head: arrow, both: true}
        near: {rear: unit, o: content}
        weight: 4
      - points:
          end: [o, [84, 90, 96], 1]
          foot: [end, [105, 140, 178], [0.5, 1, 2]]
          tip: [end, [-5, 15, 40], [1.8, 3, 6]]
          rear: [o, 180, [0.6, 1.2, 2]]
        strokes: *support
        near: {rear: unit}
      - points:
          end: [o, [86, 90, 94], 1]
          foot: [end, [105, 140, 178], [0.12, 0.3, 0.6]]
          tip: [end, [-5, 25, 55], [0.3, 0.55, 0.9]]
          rear: [o, 180, [0.3, 0.5, 0.9]]
        strokes: *support
        near: {rear: unit, o: content}
        weight: 1.3
      - points:
          end: [o, [82, 90, 98], 1]
          heel: [end, [120, 150, 175], [0.2, 0.35, 0.6]]
          foot: [heel, [100, 150, 215], [0.1, 0.3, 0.6]]
          elbow: [end, [0, 25, 55], [0.25, 0.45, 0.9]]
          tip: [elbow, [-10, 15, 45], [0.25, 0.5, 1.2]]
          rear: [o, 180, [0.4, 0.8, 1.4]]
        strokes:
          - {curve: foot' heel' end' o end heel foot}
          - {curve: end elbow tip, head: arrow, both: true}
        near: {rear: unit}
        weight: 1.3
      - points:
          end: [o, [84, 90, 96], 1]
          foot: [end, [105, 140, 178], [0.5, 1, 2]]
          tip: [end, [0, 22, 45], [2, 4, 9]]
          rear: [o, 180, [0.8, 1.5, 2.5]]
        strokes:
          - {line: foot' end' end foot}
          - {line: end tip, head: arrow, both: true, dashed: true}
        near: {rear: unit}
        weight: 0.4
  suppress:
    meaning: keep the enemy from fighting effectively for as long as the fire lasts
    letter: S
    family: cross
    always_dashed: true
    forms:
      - points: *cross
        strokes: [{line: a' o b, dashed: true}, {line: a o b', dashed: true}, *centre]
        near: *cross_near
  turn:
    meaning: force the enemy off their route and onto another
    letter: T
    directed: true
    forms:
      - points:
          tip: [o, 0, [0.6, 1, 1.5]]
          bend: [o, [190, 208, 225], [0.7, 1, 1.4]]
          start: [bend, [215, 242, 268], [0.6, 1, 1.6]]
        strokes: [{curve: start bend o tip, head: arrow, letter: [0.3, 0.45, 0.6]}]
  withdraw:
    meaning: break contact with the enemy and move away
    letter: W
    family: retrograde
    directed: true
    forms: *retrograde

clutter:
  unit:
    size: [11, 22, 42]
    upright: true
    weight: 5
    forms:
      - points: &frame
          top: [o, 0, [0.5, 0.65, 0.8]]
          low: [o, 180, [0.55, 0.65, 0.75]]
          a: [top, 90, 1]
          b: [low, 90, 1]
          mark: [top, 0, 0.3]
          dots: [mark, 90, 0.45]
          tag: [b, 90, 0.15]
          tag_end: [tag, 90, 0.5]
          oval: [o, 90, 0.7]
          crest: [o, 0, 0.33]
          keel: [o, 180, 0.33]
        strokes:
          - {line: a' a b b' a'}
          - {line: a' b, chance: 0.8}
          - {line: a b', chance: 0.85}
          - &echelon {line: dots' dots, hidden: true, write: "...", chance: 0.6}
          - {line: top mark, chance: 0.2}
          - &tag {line: tag tag_end, hidden: true, write: "#", chance: 0.6}
          - {curve: oval crest oval' keel oval, chance: 0.35}
        weight: 5
      - points: *frame
        strokes:
          - {line: a' a b b' a'}
          - {line: oval' oval, hidden: true, write: "#", chance: 0.4}
          - {line: b' top b, chance: 0.2}
          - {line: top low, chance: 0.2}
          - {line: oval' oval, chance: 0.25}
          - *echelon
          - *tag
        weight: 1.5
      - points: {top: [o, 0, 1], low: [o, 180, 1], side: [o, 90, 1], a: [o, 45, 0.7], b: [o, 135, 0.7]}
        strokes: [{line: top side low side' top}, {line: a b', both: true, chance: 0.85}]
        weight: 1.5
      - points: {top: [o, 0, 1], a: [o, 120, 1], dot: [o, 90, 0.1]}
        strokes: [{line: top a a' top}, {line: dot' dot, chance: 0.6}]
        weight: 0.4
  objective:
    size: [14, 45, 130]
    upright: true
    weight: 4
    forms:
      - points: {start: [o, [0, 180, 360], 1], text: [o, 90, 0.6], out: [start, [0, 180, 360], [1, 2, 3]]}
        strokes:
          - {arc: [o, start, [320, 362, 390]]}
          - {line: text' text, hidden: true, write: "?", chance: 0.5}
          - {line: start out, chance: 0.2}
        weight: 3
      - points: &area
          a: [o, 0, [0.5, 1, 1.3]]
          b: [o, [45, 65, 85], [0.6, 1, 1.7]]
          c: [o, [110, 130, 155], [0.6, 1, 1.7]]
          text: [o, 90, 0.5]
        strokes:
          - {curve: a b c c' b' a}
          - {line: text' text, hidden: true, write: "?", chance: 0.5}
      - points: *area
        strokes: [{line: a b c c' b' a}]
        weight: 0.4
  wood:
    size: [30, 70, 160]
    weight: 0.8
    forms:
      - points: *area
        strokes:
          - curve: a b c c' b' a
            hidden: true
            ticks: {count: [9, 16, 28], length: [0.06, 0.12, 0.2], shape: scallop}
  content:
    size: [10, 22, 40]
    weight: 1
    forms:
      - points: {end: [o, 90, 1]}
        strokes: [{line: end' end, hidden: true, write: "?"}]
  position:
    size: [20, 45, 110]
    weight: 0.6
    forms:
      - points: *area
        strokes: [{curve: a b c c' b' a, ticks: {count: [8, 14, 24], length: [-0.25, 0.15, 0.3]}}]
      - points: {a: [o, [70, 90, 110], 1], b: [a, [50, 90, 130], 1]}
        strokes: [{curve: b' a' o a b, ticks: {count: [6, 10, 18], length: [0.1, 0.2, 0.3]}}]
        weight: 0.5
      - points: {a: [o, [80, 90, 100], 1]}
        strokes: [{line: a' a, ticks: {count: [3, 5, 9], length: [0.1, 0.2, 0.3], shape: tooth}}]
        weight: 0.4
  grid:
    size: [20, 50, 120]
    upright: true
    weight: 1.6
    forms:
      - points:
          top: [o, 0, [0.6, 1, 1.3]]
          low: [o, 180, [0.6, 1, 1.3]]
          side: [o, 90, [0.6, 1, 1.3]]
          tag: [side, 90, 0.1]
          tag_end: [tag, 90, 0.5]
        strokes: [{line: top low}, {line: side' side}, {line: tag tag_end, hidden: true, write: "?"}]
      - points:
          top: [o, 0, [0.6, 1, 1.3]]
          low: [o, 180, [0.6, 1, 1.3]]
          side: [o, 90, [0.6, 1, 1.3]]
          tag: [o, [60, 120, 170], [0.05, 0.2, 0.6]]
          tag_end: [tag, 90, 0.5]
        strokes:
          - {line: top low}
          - {line: side' side}
          - {line: tag tag_end, hidden: true, write: "#", both: true}
      - points:
          {a: [o, 45, 1], b: [o, 135, 1], up: [a, 0, 0.4], down: [b, 180, 0.4], c: [a, 90, 0.4], d: [b, 90, 0.4]}
        strokes: [{line: up down, both: true}, {line: c' c}, {line: d' d}]
      - points:
          top: [o, 0, [0.6, 1, 1.3]]
          side: [o, 90, [0.6, 1, 1.3]]
          low: [o, 180, [0.15, 0.3, 0.5]]
          end: [low, 180, [0.4, 0.6, 0.9]]
          tag: [low, 90, 0.25]
          west: [o, -90, [0.3, 0.5, 0.8]]
          east: [west, 90, 0.45]
        strokes:
          - {line: top end}
          - {line: side' side}
          - {line: tag' tag, hidden: true, write: "#"}
          - {line: west east, hidden: true, write: "#"}
  line:
    size: [50, 150, 400]
    weight: 4
    forms:
      - points: &route
          a: [o, [-45, 0, 45], [0.4, 1, 1.5]]
          b: [a, [-70, 0, 70], [0.4, 1, 1.5]]
          c: [o, [135, 180, 225], [0.4, 1, 1.5]]
          d: [c, [110, 180, 250], [0.4, 1, 1.5]]
          kerb: [o, 90, [0.03, 0.06, 0.16]]
        strokes: [{curve: b a o c d}]
        weight: 2
      - points: *route
        strokes: [{line: b d}]
        weight: 2
      - points: *route
        strokes: [{line: b a o c d}]
      - points: *route
        strokes: [{curve: b a o c d, dashed: true}]
      - points: *route
        strokes: [{curve: b a o c d}, {curve: b a o c d, beside: kerb}]
        weight: 1.5
      - points: *route
        strokes:
          - curve: b a o c d
            hidden: true
            ticks: {count: [6, 10, 18], length: [0.06, 0.12, 0.2], shape: scallop}
        weight: 0.5
  pointer:
    size: [14, 40, 110]
    weight: 1
    forms:
      - points: *route
        strokes: [{line: d b, head: arrow}]
        weight: 2
      - points: *route
        strokes: [{curve: d c o a b, head: arrow}]
      - points: {tip: [o, [12, 25, 50], [0.8, 1, 1.2]]}
        strokes: [{line: o tip, head: arrow, both: true}]
        weight: 0.4
