// Runs in the browser once a served page is ready. `address` and `hello` are Bokeh models.
export default ({ address, hello, sent, painted, heartbeat }) => {
  // The address bar always holds the settings, so a refresh brings them back.
  const showAddress = () => history.replaceState(null, "", `?${address.tags[0]}`)
  address.properties.tags.change.connect(showAddress)
  if (address.tags[0]) showAddress()

  const wasDropped = sessionStorage.getItem("rbm-dropped")
  sessionStorage.removeItem("rbm-dropped")
  const arrival = wasDropped ? "dropped" : performance.getEntriesByType("navigation")[0]?.type
  hello.tags = [location.origin + location.pathname, arrival ?? ""]
  if (sent) requestAnimationFrame(() => { painted.tags = [sent.tags[0]] })

  let isLeaving = false
  addEventListener("beforeunload", () => { isLeaving = true })
  addEventListener("pageshow", (event) => event.persisted && location.reload())
  address.document.on_event("connection_lost", async () => {
    if (isLeaving || document.getElementById("offline")) return
    const banner = Object.assign(document.createElement("div"), { id: "offline", role: "alert" })
    banner.textContent = "The connection was lost. Your settings are safe. Trying again…"
    document.body.append(banner)
    for (;;) {
      // At random times, so that a whole class does not come back in the same instant.
      await new Promise((resolve) => setTimeout(resolve, 500 + 2000 * Math.random()))
      const options = { cache: "no-store", signal: AbortSignal.timeout(4000) }
      if (await fetch(heartbeat, options).then((reply) => reply.ok, () => false)) break
    }
    sessionStorage.setItem("rbm-dropped", "yes")
    location.reload()
  })
}
