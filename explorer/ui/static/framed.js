// The page inside a notebook's output. `notebook.js`, outside the frame, passes its messages on.

explorer.transmit = (...command) => parent.postMessage({ command: packCommand(...command) }, "*")
addEventListener("message", ({ source, data }) => {
  if (source != parent) return
  if (data.closed) setWaiting(true, data.closed)
  else receive(data.frame)
})
news.addEventListener("built", () => setWaiting(false))
parent.postMessage({ opened: true }, "*")
