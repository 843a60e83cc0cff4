// The drop zone. A drop is one upload: the files' names and sizes, then their bytes in pieces.

const PIECE = 200_000 // bytes. Two at a time leave room for frames on a slow link.
let uploads = 0

async function heardOf(number) {
  while (explorer.heard < number) {
    await new Promise((resolve) => news.addEventListener("frame", resolve, { once: true }))
  }
}

async function upload(named) {
  const [own, connection] = [++uploads, explorer.connection]
  named = named.filter(([name]) => !name.split("/").some((part) => part.startsWith(".")))
  await heardOf(explorer.send("upload", named.map(([name, file]) => [name, file.size])))
  const whole = new Blob(named.map(([, file]) => file))
  for (let start = 0, last = 0; start < whole.size; start += PIECE) {
    const piece = await whole.slice(start, start + PIECE).arrayBuffer()
    if (own != uploads || connection != explorer.connection || !explorer.parts.upload.accepts) return
    const before = last
    last = explorer.send("upload.piece", piece)
    await heardOf(before)
  }
}

async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath, await new Promise((...ways) => entry.file(...ways))]]
  const [reader, found] = [entry.createReader(), []]
  for (;;) {
    const entries = await new Promise((...ways) => reader.readEntries(...ways))
    if (!entries.length) return found
    found.push(...(await Promise.all(entries.map(filesIn))).flat())
  }
}

customElements.define("drop-zone", class extends HTMLElement {
  connectedCallback() {
    this.innerHTML = `Drop files or a folder here, or choose
      <label>files<input type="file" multiple></label> or
      <label>a folder<input type="file" webkitdirectory></label>.`
    for (const input of this.querySelectorAll("input")) {
      input.onchange = () => {
        upload([...input.files].map((file) => [file.webkitRelativePath || file.name, file]))
        input.value = ""
      }
    }
    this.ondragover = (event) => event.preventDefault()
    this.ondrop = async (event) => {
      event.preventDefault()
      const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry())
      upload((await Promise.all(entries.filter(Boolean).map(filesIn))).flat())
    }
  }
})
