// The JSON of the HTTP API. mtriage/archive/editing.py and mtriage/server/review.py define it.

interface Change {
  action: "set" | "add" | "reject" | "restore" | "note" | "complete" | "reopen" | "undo";
  mark?: string;
  fields?: Partial<Mark>;
  was?: Record<string, unknown>;
  text?: string;
  kinds?: string[];
  undoes?: string;
}

interface Edit extends Change {
  key: string;
  content?: string;
}

/** An edit that the server has not yet saved. */
interface Pending {
  id: string;
  edit: Edit;
  /** What it does, in words. */
  about: string;
  order: number;
  /** Why the server would not save it. */
  refusal?: string;
}

interface Overlay {
  result: Result;
  correction: { rejected: Mark[] };
  revision: number;
}

interface Changes extends Index {
  version: string;
  whole: boolean;
}

interface Choice {
  kind: string;
  label: string;
}

interface Facts {
  name?: string;
  latitude?: number;
  longitude?: number;
}

/** A photo that is to be kept, and that the server does not yet have. */
interface Held {
  key: string;
  archive: string;
  picture: Blob;
  facts: Facts;
  taken: number;
  refusal?: string;
}
