// A served page's connection. It finds its workspace again after a reload or a break.

const SILENCE = 7000 // ms. The server sends something every two seconds.
const LOST = "The connection was lost. Your run is safe. Trying again…"

// A duplicated tab gets a copy of this storage, but without the note that a page leaves as it goes.
const STORED = `rbm-explorer ${new URL(".", location).pathname}`
let workspace = sessionStorage.getItem(STORED) ?? ""
let isCopy = !sessionStorage.getItem(`${STORED} left`)
let isReturning = performance.getEntriesByType("navigation")[0]?.type != "navigate"
sessionStorage.removeItem(`${STORED} left`)
addEventListener("pagehide", () => sessionStorage.setItem(`${STORED} left`, "yes"))
addEventListener("pageshow", (event) => event.persisted && location.reload())

let unheard = [] // commands, to send again if they were lost with the connection
let isConnected = false
const showWaiting = (message) => setWaiting(!(isConnected && explorer.isBuilt), message)

function connect() {
  const socket = new WebSocket(new URL("ws", location).href.replace(/^http/, "ws"))
  let heardAt = performance.now(), refusal = ""
  const watchdog = setInterval(() => performance.now() - heardAt > SILENCE && giveUp({}), 500)
  const leave = () => { socket.onclose = null; socket.close() }
  addEventListener("pagehide", leave)

  async function giveUp({ reason }) {
    clearInterval(watchdog)
    removeEventListener("pagehide", leave)
    socket.onmessage = socket.onopen = null
    leave()
    explorer.transmit = (...command) => command[2] && unheard.push(command)
    isCopy ||= reason == "taken"
    isConnected = false
    showWaiting(refusal || (reason == "worker lost" ? "One moment…" : LOST))
    // At random times, so that a whole class does not come back in the same instant.
    await new Promise((resolve) => setTimeout(resolve, reason == "worker lost" ? 0 : 500 + 2000 * Math.random()))
    const options = { cache: "no-store", signal: AbortSignal.timeout(3000) }
    const reply = await fetch(location.pathname, options).catch(() => null)
    if (reply?.redirected) location.reload() // to give the password again
    else connect()
  }

  socket.binaryType = "arraybuffer"
  socket.onclose = giveUp
  socket.onopen = () => {
    const hello = { page: PAGE, query: location.search.slice(1), workspace }
    socket.send(packCommand("hello", { ...hello, is_copy: isCopy, is_returning: isReturning && !!workspace }, 0))
  }
  socket.onmessage = ({ data }) => {
    heardAt = performance.now()
    if (typeof data != "string") return receive(data)
    const message = JSON.parse(data)
    refusal = message.refusal ?? refusal
    if (message.workspace) begin(socket, message.workspace)
  }
}

function begin(socket, id) {
  sessionStorage.setItem(STORED, (workspace = id))
  ;[isCopy, isReturning, isConnected, explorer.connection, filePieces] = [false, true, true, socket, []]
  explorer.transmit = (...command) => {
    if (command[2]) unheard.push(command)
    socket.send(packCommand(...command))
  }
  // Settings can be given twice with no harm. A click might count twice, so it is let go.
  const isSetting = ([name]) => [...controls.values()].some((control) => control.tag.part == name)
  unheard.splice(0).filter(isSetting).forEach((command) => explorer.transmit(...command))
  explorer.send("resume")
  showWaiting()
}

news.addEventListener("frame", () => { unheard = unheard.filter(([, , number]) => number > explorer.heard) })
news.addEventListener("built", () => isConnected && showWaiting())

// The address bar always holds the settings. Safari allows it to change only so often.
let addressTimer = null
watch("address", () => {
  const show = () => history.replaceState(null, "", `?${explorer.parts.address.query}`)
  if (addressTimer) return
  show()
  addressTimer = setTimeout(() => { addressTimer = null; show() }, 700)
})
watch("leave", (part) => location.assign(part.for))
connect()
