# The symbol identification codes of APP-6, for the exports to a GIS. Each label has its entity's code, and the
# entity's name in the standard. `python -m benchmarks.codes` checks the two against published tables.
format: 1
version: "10"  # APP-6(D). An entry that names version 13 is missing there, and comes from MIL-STD-2525E.
sides: {unknown: "1", friendly: "3", neutral: "4", enemy: "6"}
echelons: {team: "11", squad: "12", section: "13", platoon: "14", company: "15", battalion: "16", regiment: "17", brigade: "18"}
symbol_sets: {unit: "10", detection: "25", line: "25", area: "25", point: "25", obstacle: "25"}
entities:
  unit:
    anti_tank: ["120400", Antitank/Antiarmour]
    armour: ["120500", Armour/Armoured/Mechanized/Self-Propelled/ Tracked]
    artillery: ["130300", Field Artillery]
    engineer: ["140700", Engineer]
    infantry: ["121100", Infantry]
    mechanised_infantry: ["121102", Armoured/Mechanized/Tracked]
    medical: ["161300", Medical]
    mortar: ["130800", Mortar]
    other: ["000000", Unspecified Command and Control]
    reconnaissance: ["121300", Reconnaissance/Cavalry/Scout]
    supply: ["163400", Supply]
  detection:
    advance_to_contact: ["342900", Advance to Contact, "13"]
    ambush: ["141700", Ambush]
    attack: ["151404", Supporting Attack]
    attack_by_fire: ["152000", Attack by Fire Position]
    block: ["340100", Block]
    breach: ["340200", Breach]
    clear: ["340500", Clear]
    contain: ["151204", Contain]
    control: ["343200", Control, "13"]
    counterattack: ["340600", Counterattack]
    cover: ["342201", Cover]
    delay: ["340800", Delay]
    deny: ["343400", Deny, "13"]
    destroy: ["340900", Destroy]
    disrupt: ["341000", Disrupt]
    fix: ["341100", Fix]
    guard: ["342202", Guard]
    isolate: ["341500", Isolate]
    main_attack: ["151403", Main Attack]
    neutralize: ["341600", Neutralize]
    occupy: ["341700", Occupy]
    penetrate: ["341800", Penetrate]
    retain: ["151205", Retain]
    retire: ["342000", Retire/Retirement]
    screen: ["342203", Screen]
    secure: ["342100", Secure]
    seize: ["342300", Seize]
    support_by_fire: ["152100", Support by Fire Position]
    suppress: ["342800", Suppress, "13"]
    turn: ["270504", Turn]
    withdraw: ["342400", Withdraw]
  line:
    axis: ["151400", Axis of Advance]
    boundary: ["110100", Boundary]
    limit_of_advance: ["140900", Limit of Advance]
    line_of_departure: ["141000", Line of Departure]
    phase_line: ["140300", Phase Line]
  area:
    area_of_interest: ["120200", Named Area of Interest]
    assembly_area: ["150200", Assembly Area (AA)]
    battle_position: ["151200", Battle Position]
    engagement_area: ["151300", Engagement Area (EA)]
    objective: ["151700", Objective]
    other: ["150100", Area]
  point:
    checkpoint: ["130300", Checkpoint]
    observation_post: ["160100", Observation Post/Outpost (unspecified)]
    target: ["160300", Target Reference Point]
  obstacle:
    minefield: ["270700", Minefield]
    wire: ["290301", Unspecified Wire]
