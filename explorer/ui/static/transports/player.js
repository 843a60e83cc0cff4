// Plays recorded frames. It answers the page's commands in place of a worker.

/** @import { Command, Parts, Receiver, Transport } from "#types.js" */
/** @typedef {{ frames: (Parts & Required<Pick<Parts, "seek">>)[], always: Parts }} Recording */
import { unpack } from "#page/packing.js"

export const FRAME_TIME = 180 // ms

/** @implements {Transport} */
export default class Player {
  /** @type {Recording} */
  #recording = { frames: [], always: {} }
  /** @type {Receiver | undefined} */
  #page
  /** @type {ReturnType<typeof setInterval> | undefined} set while it plays */
  #timer
  #packed
  #place = 0
  #heard = 0

  /** @param {string} recording packed, in Base64 */
  constructor(recording) {
    this.#packed = Uint8Array.from(atob(recording), (letter) => letter.charCodeAt(0))
  }

  /** @param {Receiver} page */
  async open(page) {
    this.#recording = /** @type {Recording} */ (await unpack(this.#packed))
    this.#page = page
    this.#show(this.#last)
    page.connected()
  }

  /** @param {Command} command */
  send([name, value, number]) {
    this.#heard = Math.max(this.#heard, number)
    if (name == "pause") this.#pauseAt(this.#place)
    if (name == "seek") this.#pauseAt(this.#nearest(Number(value)))
    if (name == "play") {
      this.#timer ??= setInterval(() => this.#show(this.#place + 1), FRAME_TIME)
      this.#show(this.#place == this.#last ? 0 : this.#place)
    }
  }

  /** @param {number} direction */
  skip(direction) {
    this.#pauseAt(this.#place + direction)
  }

  get #last() {
    return this.#recording.frames.length - 1
  }

  /** @param {number} step */
  #nearest(step) {
    const distances = this.#recording.frames.map((frame) => Math.abs(frame.seek.value - step))
    return distances.indexOf(Math.min(...distances))
  }

  /** @param {number} place */
  #pauseAt(place) {
    this.#stop()
    this.#show(place)
  }

  #stop() {
    clearInterval(this.#timer)
    this.#timer = undefined
  }

  /** @param {number} place */
  #show(place) {
    this.#place = Math.min(Math.max(place, 0), this.#last)
    if (this.#place == this.#last) this.#stop()
    const { frames, always } = this.#recording
    const play = this.#timer ? { label: "Pause", sends: "pause" } : { label: "Play", sends: "play" }
    this.#page?.show({ parts: { ...frames[this.#place], ...always, play }, heard: this.#heard })
  }
}
