// Reads the messages that Python packs, and writes the commands that it parses.

/** @import { Command } from "#types.js" */

/**
 * @param {BlobPart} packed JSON with its pictures and files after it, all compressed
 * @returns {Promise<unknown>}
 */
export async function unpack(packed) {
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))
  const content = await new Response(stream).arrayBuffer()
  const start = 4 + new DataView(content).getUint32(0, true)
  const header = new TextDecoder().decode(new Uint8Array(content, 4, start - 4))
  return JSON.parse(header, (_, value) => {
    if (!value?.bytes) return value
    const [from, to] = value.bytes
    const bytes = new Uint8Array(content, start + from, to - from)
    return value.shape ? { shape: value.shape, bytes } : bytes
  })
}

/** @param {Command} command */
export function packCommand([name, value, number]) {
  if (!(value instanceof ArrayBuffer)) return JSON.stringify([name, value ?? null, number])
  return new Blob([JSON.stringify([name, null, number]), "\n", value])
}
