import { deflateSync } from "node:zlib"
import { Session } from "#page/session.js"

/** A message in the wire format, with `content` after its JSON. */
export function pack(message, content = []) {
  const header = Buffer.from(JSON.stringify(message)), size = Buffer.alloc(4)
  size.writeUInt32LE(header.length)
  return deflateSync(Buffer.concat([size, header, Buffer.from(content)]))
}

/** A session, and the list of all that it gives to its transport. */
export function recordedSession() {
  const commands = []
  return [new Session({ open() {}, send: (command) => commands.push(command) }), commands]
}

export const nextEvent = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }))

/** Lets promises that are ready run on. */
export const settle = () => new Promise((resolve) => setImmediate(resolve))
