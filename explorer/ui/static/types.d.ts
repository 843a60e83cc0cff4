// What the scripts share with each other and with Python. Only `tsc` reads this.

/** `number` counts a page's commands. It is 0 for one that no frame needs to acknowledge. */
export type Command = [name: string, value: unknown, number: number]

/** Carries commands to wherever the work is done, and messages back. */
export interface Transport {
  /** Called once, perhaps before Bokeh has loaded. */
  open(page: Receiver): void
  /** With no connection, the command is dropped. */
  send(command: Command): void
  /** For one that has only some steps: go to the next (1) or the one before (-1). */
  skip?(direction: number): void
  /** For one that outlives its page: go to another page. */
  go?(address: string): void
  /** Whether the address bar should hold the settings. */
  readonly ownsAddress?: boolean
}

/** All that a transport sees of its page. */
export interface Receiver {
  /** The controls may be used. Settings that no frame has acknowledged are sent again. */
  connected(): void
  /** The controls wait, under a banner that says `why`. */
  disconnected(why: string): void
  /** Calls `show` with each new value of the part `name`. */
  watch(name: string, show: (part: Part) => void): void
  /** Takes a message as Python packed it. */
  receive(packed: BlobPart): void
  /** Takes a frame that is unpacked already. */
  show(frame: Frame): void
  /** Sends a command as a control would, and gives its number. */
  send(name: string, value?: unknown): number
}

/** What the site's transport sees of the page, since it outlives one layout. */
export type Shell = import("#page/session.js").Session & {
  isBuilt: boolean
  document?: Model["document"]
  showLayout(layout: unknown): Promise<void>
}

/** What `ui/site/build.py` tells the site's scripts. */
export interface Manifest {
  files: Record<string, { address: string; size: number }>
  version: string
  /** The steps before a run rests. */
  budget: number
  /** The file that the first page needs. */
  data: string
  /** Their addresses. */
  pages: string[]
}

export type ToWorker = { number: number; hello: object } | { command: string | Blob }

export interface FromWorker {
  /** Of the download, from 0 to 1. */
  progress?: number
  waiting?: string
  failure?: string
  frame?: Uint8Array<ArrayBuffer>
  /** Of the connection that the frame is for. */
  number?: number
}

export interface Frame {
  parts: Parts
  heard: number
}

export interface FilePiece {
  file: string
  piece: Uint8Array<ArrayBuffer>
  is_last: boolean
}

export interface Bitmap {
  shape: [height: number, width: number, colours?: number]
  bytes: Uint8Array
}

/** The keys that the scripts read. A Bokeh model takes any others as its properties. */
export interface Part {
  value?: unknown
  options?: unknown[]
  sends?: string
  shows?: string | string[]
  query?: string
  html?: string
  data?: { image?: Bitmap[] }
  [property: string]: unknown
}

export interface Parts {
  seek?: { least: number; most: number; value: number }
  "seek.marks"?: { marks: [step: number, symbols: string][] }
  [name: string]: Part | undefined
}

/** What `ui/widgets.py` puts in a model's tags. */
export interface Tag {
  part: string
  kind?: "value" | "flag" | "slider" | "toggle" | "boxes"
  scale?: "linear" | "log" | "square"
  values?: unknown[]
  sends?: [name: string, value: unknown]
  holds?: Model[]
  when?: string
  name?: string
}

/** The little of BokehJS that is used. */
export interface Model {
  name: string | null
  tags: Tag[]
  document: { all_models: Iterable<Model>; clear(): void; get_model_by_name(name: string): Model }
  setv(properties: object): void
  [property: string]: unknown
}

declare global {
  const Bokeh: {
    embed: {
      embed_item(item: unknown, id: string): Promise<Iterable<{ model: Model }> & { clear(): void }>
    }
    documents: Model["document"][]
    index: {
      roots: { compute_layout?(): void }[]
      all_views(): Iterable<{ model: Model; el: HTMLElement; shadow_el?: ShadowRoot }>
    }
    require(name: "core/util/ndarray"): { ndarray(values: Uint32Array, options: object): unknown }
  }
}
