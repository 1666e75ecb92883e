// The JSON that the pages are given. mtriage/model and mtriage/store/cards.py define it.

type Point = [number, number];
type Box = [number, number, number, number];
type Stroke = Point[];

interface Mark {
  id: string;
  kind?: string;
  label: string;
  score: number;
  box: Box;
  strokes?: Stroke[];
  uncertain?: boolean;
  corrected?: boolean;
  heading?: number | null;
  alternative?: string;
  meaning?: string;
  [attribute: string]: unknown;
}

interface Sentence {
  text: string;
  marks?: string[];
}

interface Placement {
  matrix?: number[][];
  error?: number;
  square?: string | null;
  reason?: string;
}

interface Result {
  id: string;
  content?: string;
  width?: number;
  height?: number;
  preview?: string;
  detections: Mark[];
  marks?: Mark[];
  placement?: Placement;
  summary?: Sentence[];
  data?: Record<string, Record<string, unknown>>;
  provenance?: Record<string, unknown>;
  files?: string[];
  corrected?: boolean;
  complete?: boolean;
  complete_for?: string[];
  note?: string;
}

interface Attribute {
  type: "text" | "number" | "flag" | "choice" | "point" | "link" | "links";
  choices: string[];
  to: string[];
}

interface Kind {
  labels: Record<string, { meaning: string | null; icon: string }>;
  attributes: Record<string, Attribute>;
  noun: string;
  prefix: string;
}

/** An element as a query sees it. */
interface Subject {
  scores: Record<string, number>;
  terms: Record<string, number>;
  values: Record<string, string[]>;
  writing: string;
  text: string;
}

/** An element as the list shows it. */
interface Card {
  id: string;
  source: string;
  status: "ok" | "skipped" | "failed";
  reason?: string;
  day: string;
  width?: number;
  height?: number;
  preview?: string;
  extent?: Box;
  headline?: string;
  /** By kind and label: 1 if some such mark is sure, and 0 if all are in doubt. */
  labels?: Record<string, Record<string, number>>;
  doubts?: number;
  doubt?: number;
  state?: "corrected" | "complete";
  facts?: Record<string, string>;
  subject?: Subject;
}

interface Index {
  kinds: Record<string, Kind>;
  cards: Card[];
}

/** Where whole results come from: the report's own file, or the server. */
interface Source {
  result(id: string): Promise<Result>;
  /** The address of the picture at its full size, if there is one. */
  scan(id: string): string | undefined;
}

/** All that the address holds. */
interface Place {
  query: string;
  facets: string[];
  from: string;
  to: string;
  id: string;
  mark: string;
}

/** A drag on the sheet that something other than panning has taken. */
interface Drag {
  move(at: Point): void;
  end(at: Point): void;
  cancel(): void;
}
