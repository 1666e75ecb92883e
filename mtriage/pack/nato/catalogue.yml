# NATO mission-task symbols. docs/packs.md describes the notation.
format: 2
lettered: [security, retrograde, cross, axis]

symbols:
  advance_to_contact:
    meaning: move forward to find the enemy and make or regain contact
    size: [22, 90, 350]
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
          - &name {curve: t3 t2 t1 o, hidden: true, write: "?|?|?|ATK|ATC|#", chance: 0.45}
          - &bolts {line: z0 z1 z2 z3, head: arrow, both: true}
        near: &axis_near {rear: unit, goal: objective}
      - points:
          <<: *axis
          t1: [o, [165, 180, 195], [0.8, 2, 5]]
          t2: [t1, [120, 170, 220], [1, 3, 7]]
          t3: [t2, [90, 170, 250], [0.5, 3, 7]]
          z0: [o, [25, 45, 70], [0.7, 0.95, 1.4]]
          z1: [z0, [-10, 30, 70], [0.25, 0.5, 1.1]]
          z2: [z1, [110, 165, 215], [0.1, 0.22, 0.45]]
          z3: [z2, [-10, 30, 70], [0.25, 0.55, 1.3]]
        strokes: [*shaft, *other_shaft, *broad_head, *name, *bolts]
        near: {rear: unit, t2: unit, goal: objective}
        weight: 1.5
  ambush:
    meaning: strike a moving or halted enemy by surprise from hiding
    size: [12, 25, 110]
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
    size: [12, 62, 350]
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
      - points:
          <<: *axis
          wing: [neck, [75, 100, 140], [0.2, 0.55, 1.1]]
          tip: [o, 0, [0.9, 1.7, 3]]
          t1: [o, [165, 180, 195], [2, 4, 10]]
          t2: [t1, [115, 165, 220], [2, 5, 12]]
          t3: [t2, [90, 170, 250], [2, 5, 12]]
          rear: [t3, [120, 180, 240], [1, 1.5, 2.5]]
        strokes: [*shaft, *other_shaft, *broad_head, *name]
        near: *axis_near
        weight: 1.8
      - points: &winding
          <<: *axis
          wing: [neck, [75, 100, 140], [0.2, 0.6, 1.3]]
          tip: [o, 0, [0.9, 1.8, 3.2]]
          t1: [o, [165, 180, 195], [1.5, 4, 9]]
          t2: [t1, [100, 140, 200], [2, 4, 10]]
          t3: [t2, [70, 150, 230], [2, 5, 12]]
          t4: [t3, [60, 150, 250], [1.5, 4, 10]]
          behind: [t4, [120, 180, 240], [1, 1.5, 2.5]]
        strokes: [{curve: o t1 t2 t3 t4, beside: neck}, {curve: o t1 t2 t3 t4, beside: neck'}, *broad_head, *name]
        near: &winding_near {behind: unit, goal: objective}
        weight: 0.7
      - points: *winding
        strokes: [{line: o t1 t2 t3 t4, beside: neck}, {line: o t1 t2 t3 t4, beside: neck'}, *broad_head, *name]
        near: *winding_near
        weight: 0.7
      - points: {<<: *axis, wing: [o, [85, 100, 125], [0.8, 1.1, 1.6]], tip: [o, 0, [0.5, 0.9, 1.6]]}
        strokes: [*shaft, *other_shaft, {line: wing tip wing'}, {line: wing' wing, chance: 0.4}]
        near: *axis_near
        weight: 0.5
  attack_by_fire:
    meaning: fire on the enemy from a distance, without closing with them
    size: [9, 20, 90]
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
    size: [14, 32, 100]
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
    size: [14, 32, 110]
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
        near: {tail: unit, o: objective}
  contain:
    meaning: hold the enemy within an area so that they cannot leave it
    size: [18, 40, 130]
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
    size: [18, 40, 130]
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
    size: [28, 80, 300]
    letter: CATK
    always_dashed: true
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
        weight: 1.2
      - points: {<<: *axis, word: [o, [70, 90, 110], 0.6], tip: [o, 0, [1, 1.3, 1.9]]}
        strokes: [*shaft, *other_shaft, *broad_head, {line: word' word, hidden: true, write: CATK}]
        weight: 0.3
  cover:
    meaning: protect the main force by fighting well out from it, independently, to gain time
    size: [20, 48, 170]
    letter: C
    family: security
    forms: &security
      - points:
          start: [o, 90, [0.7, 1.1, 2]]
          z1: [start, [75, 90, 110], [0.5, 1.1, 1.7]]
          z2: [z1, [200, 228, 255], [0.3, 0.7, 1.1]]
          tip: [z2, [70, 90, 115], [0.9, 1.6, 2.6]]
        strokes: &arms [{line: start z1 z2 tip, head: arrow, letter: 0, both: true}]
        near: &security_near {o: unit}
      - points:
          start: [o, [60, 80, 100], [0.6, 1.1, 2.2]]
          z1: [start, [20, 45, 70], [0.5, 1.1, 2.6]]
          z2: [z1, [150, 185, 215], [0.2, 0.42, 0.75]]
          tip: [z2, [15, 45, 70], [0.7, 1.4, 3]]
        strokes: *arms
        near: *security_near
      - points:
          start: [o, [60, 80, 100], [0.6, 1.1, 2.2]]
          z1: [start, [5, 35, 70], [0.5, 1.1, 2.6]]
          z2: [z1, [-125, -100, -70], [0.2, 0.38, 0.7]]
          tip: [z2, [5, 35, 70], [0.7, 1.4, 3]]
        strokes: *arms
        near: *security_near
        weight: 0.7
      - points:
          start: [o, [70, 90, 110], [0.7, 1, 1.8]]
          z1: [start, [-10, 20, 50], [0.4, 0.9, 3]]
          z2: [z1, [130, 170, 215], [0.2, 0.4, 0.7]]
          tip: [z2, [-10, 20, 50], [0.5, 1, 3]]
          post: [o, 180, [0, 0.1, 0.6]]
        strokes: *arms
        near: {post: unit, o: unit}
      - points:
          start: [o, [50, 80, 110], [0.9, 1.6, 3]]
          z1: [start, [0, 40, 100], [0.6, 2, 4.5]]
          z2: [z1, [140, 185, 240], [0.2, 0.45, 0.9]]
          tip: [z2, [0, 40, 100], [1, 2.5, 5]]
        strokes: *arms
        near: *security_near
        weight: 0.8
      - points: {start: [o, [60, 80, 100], [0.5, 0.8, 1.3]], tip: [start, [5, 45, 95], [0.6, 1, 2]]}
        strokes: [{line: start tip, head: arrow, letter: 0, both: true}]
        near: *security_near
        weight: 0.6
      - points:
          start: [o, [60, 85, 110], [0.7, 1.2, 2.2]]
          z1: [start, [-10, 35, 100], [0.4, 1, 3]]
          z2: [z1, [130, 190, 250], [0.1, 0.25, 0.5]]
          tip: [z2, [-10, 35, 100], [0.6, 2.5, 8]]
        strokes: *arms
        near: *security_near
        weight: 0.7
      - points:
          start: [o, [30, 55, 90], [0.3, 0.6, 1.1]]
          z1: [start, [20, 45, 80], [0.6, 1.2, 2.5]]
          z2: [z1, [150, 200, 240], [0.2, 0.35, 0.6]]
          tip: [z2, [20, 45, 80], [0.8, 1.5, 4]]
          side: [start, [110, 140, 170], [0.3, 0.45, 0.7]]
          far: [z1, [-70, -40, 0], [0.3, 0.5, 0.9]]
        strokes: [{line: start z1 z2 tip, head: arrow, both: true}, {line: side far, hidden: true, letter: [0.01, 0.2, 1], both: true}]
        near: {o: post}
        weight: 0.5
  delay:
    meaning: slow the enemy down, giving up ground for time without being pinned
    size: [18, 45, 150]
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
      - points:
          mid: [o, [-20, 0, 20], [2, 4, 7]]
          tip: [mid, [-45, 0, 45], [2, 4, 7]]
          hub: [o, -90, [0.4, 0.8, 1.2]]
          rear: [o, 180, [1.5, 2, 3]]
        strokes:
          - {curve: o mid tip, head: arrow, letter: [0.2, 0.5, 0.7]}
          - {arc: [hub, o, [70, 160, 220]]}
        near: {rear: unit}
        weight: 0.7
  deny:
    meaning: keep the enemy from using an area or a facility
    size: [18, 40, 130]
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
    size: [18, 40, 130]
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
    size: [13, 26, 70]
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
        near: {tail: unit, tip: objective}
        weight: 3
      - points: {front: [o, 0, [1, 1.6, 2.6]], tip: [front, [-20, 0, 20], [0.3, 0.7, 1.4]], tail: [o, 180, [0.05, 0.3, 1]]}
        strokes:
          - {line: tail o}
          - {line: o front, zigzag: {count: [3, 5, 8], length: [0.2, 0.4, 0.7]}}
          - {line: front tip, head: arrow}
        near: {tail: unit, tip: objective}
  guard:
    meaning: protect the main force by fighting to gain time, within reach of its support
    size: [20, 48, 170]
    letter: G
    family: security
    forms: *security
  isolate:
    meaning: cut the enemy off from support and from other forces
    size: [18, 40, 130]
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
    size: [20, 70, 300]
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
    size: [18, 40, 130]
    letter: N
    family: cross
    always_dashed: true
    forms:
      - points: *cross
        strokes: [{line: a' o b}, {line: a o b', dashed: true}, *centre]
        near: *cross_near
  occupy:
    meaning: move into an area that is not defended and take control of it
    size: [18, 40, 130]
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
    size: [18, 40, 130]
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
    size: [18, 45, 150]
    letter: R
    family: retrograde
    directed: true
    forms: *retrograde
  screen:
    meaning: watch and give early warning to the main force, fighting only in self-defence
    size: [20, 48, 170]
    letter: S
    family: security
    forms: *security
  secure:
    meaning: take or hold a place and keep it from being lost or damaged
    size: [18, 40, 130]
    letter: S
    family: ring
    forms:
      - points: *ring
        strokes: [*loop]
        near: *ring_near
  seize:
    meaning: take a place from the enemy by force
    size: [18, 40, 130]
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
    size: [12, 30, 100]
    directed: true
    forms:
      - points:
          end: [o, [84, 90, 96], 1]
          foot: [end, [105, 140, 178], [0.25, 0.65, 1.4]]
          tip: [end, [-8, 18, 50], [0.5, 1.25, 3.2]]
          rear: [o, 180, [0.4, 0.8, 1.4]]
        strokes: &support
          - {line: end' end}
          - {line: end foot, both: true, chance: 0.86}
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
    size: [18, 40, 130]
    letter: S
    family: cross
    always_dashed: true
    forms:
      - points: *cross
        strokes: [{line: a' o b, dashed: true}, {line: a o b', dashed: true}, *centre]
        near: *cross_near
  turn:
    meaning: force the enemy off their route and onto another
    size: [18, 40, 130]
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
    size: [18, 45, 150]
    letter: W
    family: retrograde
    directed: true
    forms: *retrograde

units:
  size: [9, 19, 40]
  frames:
    friendly: {outline: "00 80 88 08 00|00 80,80 88,88 08,08 00", aspect: [1.1, 1.5, 1.9], weight: 4}
    enemy: {outline: "40 84 48 04 40", aspect: [0.85, 1, 1.2], inner: 0.5, weight: 1.2}
    unknown: {outline: "~22 40 62,~62 84 66,~66 48 26,~26 04 22", aspect: [0.9, 1, 1.15], inner: 0.5, weight: 0.15}
  types:
    infantry: "00 88,80 08"
    mechanised_infantry: "00 88,80 08,~42 62 74 66 46 26 14 22 42|00 88,80 08,~42 64 46 24 42,37,47,57|00 88,80 08,~42 63 64 45 24 23 42,27,47,67"
    armour: "~42 62 74 66 46 26 14 22 42"
    anti_tank: "08 40 88|08 40 88|08 40 88,~43 65 47 25 43|08 40 88,43 46,34 43 54"
    reconnaissance: "08 80|08 80,~42 62 74 66 46 26 14 22 42"
    engineer: "26 23 63 66,43 46"
    artillery: "~43 54 45 34 43,44,33 55,53 35"
    mortar: "41 45,32 41 52,~45 56 47 36 45"
    medical: "40 48,04 84"
    supply: "06 86"
    other: "00|00|42 66 26 42,45|22 44 62|~28 44 68"
  echelons:
    team: "~42 54 46 34 42,27 61|~42 54 46 34 42,38 50|44,38 50|~43 54 45 34 43,38 50"
    squad: "44"
    section: "34,54"
    platoon: "24,44,64"
    company: "41 48"
    battalion: "31 38,51 58"
    regiment: "21 28,41 48,61 68"
    brigade: "31 58,51 38"
  weights: {infantry: 9, mechanised_infantry: 7, anti_tank: 2.5, team: 2.5, squad: 6, section: 3, platoon: 12,
            company: 5}
  boundaries: {"...": platoon, "|": company, "||": battalion}
  lettered: [company]
  tables: [TASKORG, TASK ORGANISATION, SIHTSTRUKTUUR, ORBAT]

writing:
  alphabet: "ABCDEFGHIJKLMNOPQRSTUVWXYZÕÄÖÜ0123456789 -+/:()."
  patterns: ["?", "?", "? #|? %|? %.%", "#", "#|%", "%%", "%%", "%%%|%%%%|EN%%%%|EB %%%%|EM%%%%",
             "H+%|H+%%|D+%|(+)|(-)|(?)|#-?|#/#|?: ?|%X", "1:%0 000|1:%%000|? ?|%. ?"]
  vocabulary:
    # Doctrine, in English and Estonian. "%" is a digit.
    - >-
      % %% %%% %%%% %.% %.%.% %. H+% H+%% D+% X+% EN%%%% EB%%%% EM%%%% A% B% M% T% X% %X 1:%%%%% 1:%% + - (+) (-) A B
      C D N S E W ÕPPUS EX EXERCISE LISA ANNEX KAART MAP SCALE TASKORG TASK SIHTSTRUKTUUR COY PLT SQD RES RECCE PHASE
      ETAP CATK ATK ABF SBF FEBA FLOT EXFIL ENY OPCON TACOM CCP IDF UAV HQ RV RFL POS ATTACK BLOCK BREACH DELAY
      DESTROY FIX SEIZE SECURE SUPPORT SCREEN GUARD RESERVE MAIN NORTH SOUTH EAST WEST LUURE JAGU RÜHM KOMPANII
      VARITSUS PUNKT
    # The spelling alphabet, and colours.
    - >-
      ALPHA BRAVO CHARLIE DELTA ECHO FOXTROT GOLF HOTEL INDIA JULIET KILO LIMA MIKE NOVEMBER OSCAR PAPA QUEBEC ROMEO
      SIERRA TANGO UNIFORM VICTOR WHISKEY YANKEE ZULU RED BLUE GREEN YELLOW BLACK WHITE ORANGE BROWN PURPLE AMBER
      PUNANE SININE ROHELINE KOLLANE MUST VALGE
    # Objectives and areas are often named after metals.
    - >-
      GOLD SILVER BRONZE IRON COPPER TIN STEEL LEAD ZINC NICKEL COBALT CHROME TITANIUM PLATINUM MERCURY WOLFRAM
      LITHIUM ALUMINIUM URANIUM BRASS KULD HÕBE PRONKS RAUD VASK TINA TERAS PLII TSINK NIKKEL KROOM TITAAN PLAATINA
    # Positions and axes, after animals.
    - >-
      BEAR WOLF FOX LION TIGER PANTHER LEOPARD JAGUAR PUMA LYNX MOOSE ELK DEER HORSE DOG CAT RABBIT MOUSE MONKEY
      BADGER EAGLE HAWK FALCON RAVEN OWL COBRA VIPER PYTHON SNAKE LIZARD SHARK WHALE DOLPHIN SALMON PIKE TUNA TROUT
      LOBSTER CRAB KARU HUNT REBANE LÕVI TIIGER PANTER GEPARD ILVES PÕDER HIRV HOBUNE KOER KASS JÄNES HIIR ORAV SIIL
      MÄGER KOBRAS LEHM SIGA KITS KOTKAS KULL PISTRIK RONK KOBRA RÄSTIK HAI HAUG AHVEN LÕHE KILU RÄIM FORELL ANGERJAS
    # Routes, after cars.
    - >-
      AUDI BMW VOLVO SAAB FORD OPEL FIAT SEAT SKODA LADA MAZDA HONDA TOYOTA NISSAN SUBARU SUZUKI LEXUS KIA TESLA JEEP
      DODGE RENAULT PEUGEOT CITROEN FERRARI PORSCHE MERCEDES VOLKSWAGEN SCANIA
    # Lines, after people.
    - >-
      ADAM ALEX ANNA ANDRES BEN BOB CARL DAVID EMMA ERIK FRANK GEORGE HARRY IGOR IVAN JAAN JACK JAMES JANE JOHN JÜRI
      KADRI KALLE KATI LAURA LIISA MARIA MARK MART MARTIN MARY MATI OLGA OLEG PAUL PEETER PETER PRIIT REIN ROBERT SAM
      SARA TIIT TOM THOMAS TOOMAS URMAS
    # Others from the training overlays.
    - >-
      ALANE ALFRED ALLÜKSUS ALUMINUM ANNI APE ARVO ATC BAT BEGONIA BOA BRANDON BTG CANCER DAF DEGRADE DICK DONE EEL
      EEMALDUMIS ERASER FLOP GABRIEL GAZ GRAD HIDE HTS HUVI INF IRINA JAAK JAANUS JAL JANES JELCZ JOOSEP JUMBO KORIDOR
      LAAMA LAHING LRP MAN MANÖÖVRISKEEM MECH MKP MLR MOB MPPA MTLB MÄRKUS OKA OMADE ORG OSLO PUGUJÄRV RADOON SKEEM
      SPLITS TANK TANKS TARTU TIMMI TIMMY TTS TUHKUR UDRAS UHTJÄRV UNITS VADIM VALENTIN VALERI VIITED VLAD VOVA VÕRU
      WPN

clutter:
  post:
    kind: point
    size: [7, 13, 26]
    upright: true
    weight: 1.2
    forms:
      - points: {top: [o, 0, 1], a: [o, 120, 1], dot: [o, 90, 0.1]}
        strokes: [{line: top a a' top}, {line: dot' dot, chance: 0.6}]
      - points: {top: [o, 0, 1], low: [o, 180, 1], side: [o, 90, 1], tag: [side, 40, 0.7], end: [tag, 90, 4]}
        strokes: [{line: top low}, {line: side' side}, {line: tag end, hidden: true, write: "EN%%%%|AB%%%%"}]
      - points: {start: [o, 0, 1], a: [o, 45, 1], b: [o, 135, 1], text: [o, 90, 0.6]}
        strokes:
          - {arc: [o, start, [340, 362, 390]]}
          - {line: a b', both: true, chance: 0.3}
          - {line: text' text, hidden: true, write: "#", chance: 0.6}
      - points: {tip: [o, 0, [1, 1.5, 2]], bar: [o, 90, [0.3, 0.4, 0.6]], tail: [o, 180, [0.3, 0.8, 1]], ring: [tail, 90, 0.3]}
        strokes: [{line: tail tip, head: arrow}, {line: bar' bar, chance: 0.5}, {arc: [tail, ring, 360], chance: 0.5}]
  target:
    kind: point
    size: [15, 30, 60]
    weight: 0.7
    forms:
      - points: {end: [o, 90, 1], up: [end, 0, [0.1, 0.2, 0.4]], down: [end, 180, [0.1, 0.2, 0.4]], tag: [o, 0, 0.3], far: [tag, 90, 0.9]}
        strokes: [{line: end' end}, {line: up down, both: true}, {line: far' far, hidden: true, write: "EN%%%%|?"}]
  obstacle:
    kind: obstacle
    size: [12, 30, 80]
    weight: 1
    forms:
      - points: {a: [o, [80, 90, 100], 1]}
        strokes: [{line: a' a, hidden: true, ticks: {count: [3, 5, 9], length: [0.15, 0.25, 0.4], shape: scallop}}]
      - points: {a: [o, 90, 1], b: [a, 0, [0.4, 0.6, 0.8]], c: [b, 90, 1], d: [c, 180, [0.4, 0.7, 0.9]], e: [d, 90, 1], f: [e, 0, 0.7], g: [f, 90, 1], h: [g, 180, 0.7], i: [h, 90, 1]}
        strokes: [{line: o a b c d e f g h i}, {line: o a' b' c' d' e', chance: 0.5}]
      - points: {a: [o, 90, 1], b: [a, 0, [0.3, 0.5, 0.8]], mid: [a, 0, 0.25]}
        strokes: [{line: a' a b b' a'}, {line: mid' mid, hidden: true, write: "OOO|XXX|?"}]
  boundary:
    size: [60, 150, 350]
    weight: 1
    forms:
      - points:
          gap: [o, 90, [0.03, 0.05, 0.1]]
          a: [gap, [70, 90, 110], [0.5, 1, 1.5]]
          b: [a, [20, 90, 160], [0.3, 1, 1.5]]
          up: [o, 0, 0.05]
          down: [o, 180, 0.05]
        strokes: [{line: gap a b, both: true}, {line: up down}]
      - points:
          gap: [o, 90, [0.06, 0.1, 0.16]]
          a: [gap, [70, 90, 110], [0.5, 1, 1.5]]
          b: [a, [20, 90, 160], [0.3, 1, 1.5]]
          bar: [o, 90, [0.02, 0.025, 0.035]]
          up: [bar, 0, 0.05]
          down: [bar, 180, 0.05]
        strokes: [{line: gap a b, both: true}, {line: up down, both: true}]
  zone:
    kind: area
    size: [22, 55, 150]
    weight: 1.2
    forms:
      - points: {a: [o, [30, 60, 80], [0.8, 1, 1.3]], b: [o, [100, 120, 150], [0.8, 1, 1.3]], text: [o, 90, 0.6]}
        strokes: [{line: a b b' a' a}, {line: text' text, hidden: true, write: "EA ?|BP ?|?", chance: 0.7}]
  objective:
    kind: area
    size: [14, 45, 130]
    upright: true
    weight: 4
    forms:
      - points: {start: [o, [0, 180, 360], 1], text: [o, 90, 0.6], out: [start, [0, 180, 360], [1, 2, 3]]}
        strokes:
          - {arc: [o, start, [320, 362, 390]]}
          - {line: text' text, hidden: true, write: "OBJ ?|?", chance: 0.5}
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
    kind: area
    size: [30, 70, 160]
    weight: 0.8
    forms:
      - points: *area
        strokes:
          - curve: a b c c' b' a
            hidden: true
            ticks: {count: [9, 16, 28], length: [0.06, 0.12, 0.2], shape: scallop}
  content:
    kind: text
    size: [10, 22, 40]
    weight: 1
    forms:
      - points: {end: [o, 90, 1]}
        strokes: [{line: end' end, hidden: true, write: "?"}]
  position:
    kind: area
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
    kind: grid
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
        strokes: [{line: top low}, {line: side' side}, {line: tag tag_end, hidden: true, write: "%%"}]
      - points:
          top: [o, 0, [0.6, 1, 1.3]]
          low: [o, 180, [0.6, 1, 1.3]]
          side: [o, 90, [0.6, 1, 1.3]]
          tag: [o, [60, 120, 170], [0.05, 0.2, 0.6]]
          tag_end: [tag, 90, 0.5]
        strokes:
          - {line: top low}
          - {line: side' side}
          - {line: tag tag_end, hidden: true, write: "%%", both: true}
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
          - {line: tag' tag, hidden: true, write: "%%"}
          - {line: west east, hidden: true, write: "%%"}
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
        weight: 1.5
      - points: *route
        strokes: [{curve: b a o c d}, {curve: b a o c d, beside: kerb}]
        weight: 1.5
      - points: *route
        strokes:
          - curve: b a o c d
            hidden: true
            ticks: {count: [6, 10, 18], length: [0.06, 0.12, 0.2], shape: scallop}
        weight: 0.5
  road:
    size: [40, 120, 350]
    weight: 2
    forms:
      - points: &road
          <<: *route
          kerb: [o, 90, [0.04, 0.12, 0.3]]
          start: [b, 90, [0.04, 0.12, 0.3]]
          fork: [o, [40, 90, 140], [0.3, 0.7, 1.3]]
          fork_kerb: [o, 0, [0.05, 0.12, 0.25]]
        strokes:
          - {curve: b a o c d}
          - {curve: b a o c d, beside: start}
          - {line: o fork, chance: 0.3}
        weight: 2
      - points: *road
        strokes: [{line: b a o c d}, {line: b a o c d, beside: start}]
      - points: *road
        strokes: [{curve: b a o c d}, {curve: b a o c d, beside: start}, {line: o fork}, {line: o fork, beside: fork_kerb}]
  lake:
    kind: area
    size: [16, 50, 150]
    weight: 1.2
    forms:
      - points: &lake
          a: [o, 90, [0.15, 0.3, 0.6]]
          b: [a, [-35, 0, 35], [0.4, 0.8, 1.4]]
          c: [b, [-20, 20, 70], [0.2, 0.4, 0.8]]
          top: [c, [-90, -50, -10], [0.2, 0.4, 0.7]]
          d: [a, [145, 180, 215], [0.4, 0.8, 1.4]]
          low: [d, [160, 200, 250], [0.2, 0.4, 0.8]]
        strokes: [{curve: a b c top top' c' b' a' d' low' low d a}]
        weight: 2
      - points: *lake
        strokes: [{line: a b c top top' b' a' d' low' low d a}]
  pointer:
    size: [10, 40, 180]
    weight: 1.8
    forms:
      - points: *route
        strokes: [{line: d b, head: arrow}]
        weight: 2
      - points: *route
        strokes: [{curve: d c o a b, head: arrow}]
      - points: *route
        strokes: [{curve: d c o a b, head: arrow, dashed: true}]
      - points: {tip: [o, [12, 25, 50], [0.8, 1, 1.2]]}
        strokes: [{line: o tip, head: arrow, both: true}]
        weight: 0.4

briefing:
  tasks:
    advance_to_contact: &along {unit: tail, name: along}
    ambush: {}
    attack: *along
    attack_by_fire: {name: from, target: at}
    block: {unit: beside}
    breach: {target: ""}
    clear: {target: in}
    contain: {unit: beside, target: in}
    control: &around {unit: middle, target: ""}
    counterattack: *along
    cover: &protects {unit: middle, target: null}
    delay: &gives_way {unit: tail, name: along}
    deny: *around
    destroy: &strikes {unit: beside, target: in}
    disrupt: {target: in}
    fix: {target: in}
    guard: *protects
    isolate: *around
    main_attack: {<<: *along, verb: make the main attack}
    neutralize: *strikes
    occupy: *around
    penetrate: {}
    retain: *around
    retire: *gives_way
    screen: *protects
    secure: *around
    seize: {unit: tail, target: ""}
    support_by_fire: {name: from, target: onto}
    suppress: *strikes
    turn: {unit: beside}
    withdraw: *gives_way
  measures:
    objective: {kind: area, prefixes: [OBJ]}
    assembly_area: {kind: area, prefixes: [AA, FUP]}
    battle_position: {kind: area, prefixes: [BP, POS]}
    engagement_area: {kind: area, prefixes: [EA, KZ]}
    area_of_interest: {kind: area, prefixes: [NAI, TAI], plural: areas of interest}
    line_of_departure: {kind: line, prefixes: [LD], plural: lines of departure}
    phase_line: {kind: line, prefixes: [PL, RL, EJ]}
    limit_of_advance: {kind: line, prefixes: [LOA], plural: limits of advance}
    fire_control_line: {kind: line, prefixes: [FCL, RFL]}
    boundary: {kind: line, prefixes: [], plural: boundaries}
    axis: {kind: line, prefixes: [AXIS, CATK], plural: axes}
    route: {kind: line, prefixes: [ROUTE, MSR]}
    target: {kind: point, prefixes: [TRP]}
    checkpoint: {kind: point, prefixes: [CP]}
    observation_post: {kind: point, prefixes: [OP]}
  notes:
    - '.*(ÕPPUS|EXERCISE|SIHTSTRUKTUUR|TASKORG).*|EX\W.*|EX'
    - '\W*(LISA|ANNEX|KAART|KAARDID|MAP|SCALE)\b.*|1 ?:.*'
    - '\W*[HDX] ?[-+] ?\d*\W*|[TP]:.*|\dX.*|X\d?|\W*'
    - 'ATK|ATC|FIX|BREACH|IDF|ENY|\w?-?COY|\d? ?PLT|\W*(RÜ|KV)|\d\d[C-X]'
  asides: '\(?[HDX][-+]\d+\)?$'
  parents: {platoon: company, company: battalion}
