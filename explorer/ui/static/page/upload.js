// The drop zone. A drop is one upload: the files' names and sizes, then their bytes in pieces.

/** @import { Session } from "#page/session.js" */
/** @typedef {[path: string, file: Blob]} NamedFile */
import { defineElement } from "#page/elements.js"

export const PIECE = 200_000 // bytes. Two at a time leave room for frames on a slow link.
const DRAWER = "Your data"
let uploads = 0

/**
 * It ends early if it is refused, if the connection breaks, or if another upload begins.
 * @param {Session} session
 * @param {NamedFile[]} files
 */
export async function upload(session, files) {
  const own = ++uploads, connection = session.connections
  const named = files.filter(([name]) => !name.split("/").some((part) => part.startsWith(".")))
  await session.untilHeard(session.send("upload", named.map(([name, file]) => [name, file.size])))
  const whole = new Blob(named.map(([, file]) => file))
  for (let start = 0, last = 0; start < whole.size; start += PIECE) {
    const piece = await whole.slice(start, start + PIECE).arrayBuffer()
    if (own != uploads || connection != session.connections) return
    if (!session.parts.upload?.accepts) return
    const before = last
    last = session.send("upload.piece", piece)
    await session.untilHeard(before)
  }
}

/**
 * @param {FileSystemEntry | null} entry null for what is no file, such as dragged text
 * @returns {Promise<NamedFile[]>}
 */
async function filesIn(entry) {
  if (!entry) return []
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry)
    return [[entry.fullPath, await new Promise((...ways) => file.file(...ways))]]
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader(), found = []
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((...ways) => reader.readEntries(...ways))
    if (!entries.length) return found
    found.push(...(await Promise.all(entries.map(filesIn))).flat())
  }
}

/** @param {Session} session */
export function defineDropZone(session) {
  defineElement("drop-zone", (zone) => {
    zone.innerHTML = `Drop files or a folder anywhere on the page, or choose
      <label>files<input type="file" multiple></label> or
      <label>a folder<input type="file" webkitdirectory></label>.`
    for (const input of zone.querySelectorAll("input")) {
      input.onchange = () => {
        const files = [...(input.files ?? [])]
        upload(session, files.map((file) => [file.webkitRelativePath || file.name, file]))
        input.value = ""
      }
    }
  })
  // Anywhere on the page. Left to itself, a browser would go away to show the file.
  /** @param {DragEvent} event */
  const hasFiles = (event) => event.dataTransfer?.types.includes("Files")
  addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault())
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return
    event.preventDefault()
    const { value, options } = session.parts.drawer ?? {}
    if (!session.transport.ownsAddress || !options?.includes(DRAWER)) return
    const dropped = [...(event.dataTransfer?.items ?? [])].map(filesOf)
    if (value != DRAWER) session.send("drawer", DRAWER)
    upload(session, (await Promise.all(dropped)).flat())
  })
}

/**
 * @param {DataTransferItem} item
 * @returns {Promise<NamedFile[]>}
 */
async function filesOf(item) {
  const entry = item.webkitGetAsEntry(), file = item.getAsFile()
  return !entry && file ? [[file.name, file]] : filesIn(entry)
}
