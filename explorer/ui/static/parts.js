// The page's named parts, the frames that fill them in, and the commands that go back.
// The host's script sets `transmit`, and passes each message to `receive`.

const explorer = (window.explorer = {
  parts: {}, // the latest value of each
  sent: 0, // commands, and how many of them the last frame had heard
  heard: 0,
  isBuilt: false,
  transmit: () => {},
  send(name, value) {
    explorer.transmit(name, value, ++explorer.sent)
    return explorer.sent
  },
})

const news = new EventTarget()

// Calls `show` now if there is a value, and with each new one, until `signal` aborts.
function watch(name, show, signal) {
  news.addEventListener(`part ${name}`, () => show(explorer.parts[name]), { signal })
  if (name in explorer.parts) show(explorer.parts[name])
}

function showFrame({ parts, heard }) {
  explorer.heard = heard
  Object.assign(explorer.parts, parts)
  for (const name in parts) news.dispatchEvent(new Event(`part ${name}`))
  news.dispatchEvent(new Event("frame"))
  if (explorer.isBuilt) askWhenPainted()
}

// This is all the back-pressure there is. A hidden tab paints nothing, so it asks for nothing.
function askWhenPainted() {
  requestAnimationFrame(() => setTimeout(() => {
    explorer.transmit("next", null, 0)
    dispatchEvent(new CustomEvent("painted", { detail: explorer.parts.facts }))
  }))
}

let received = Promise.resolve()
let filePieces = []

function receive(packed) {
  const unpacking = unpack(packed)
  received = received.then(async () => {
    const message = await unpacking
    if (message.parts) return showFrame(message)
    filePieces.push(message.piece)
    if (!message.is_last) return
    const href = URL.createObjectURL(new Blob(filePieces.splice(0)))
    Object.assign(document.createElement("a"), { href, download: message.file }).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  }).catch(reportError)
}

// Without a connection the controls wait, so that nothing that is typed is lost.
function setWaiting(isWaiting, message = "") {
  document.getElementById("banner").textContent = message
  document.getElementById("page").inert = isWaiting
}

// navigator.clipboard is missing on plain http, which is what a classroom has.
explorer.copy = (value) => {
  const area = Object.assign(document.createElement("textarea"), { value })
  document.body.append(area)
  area.select()
  document.execCommand("copy")
  area.remove()
}
