import assert from "node:assert/strict"
import { test } from "node:test"
import { Session } from "#page/session.js"
import Socket from "#transports/socket.js"
import { settle } from "./stand-ins.js"

/** A page in a stand-in for a browser, whose HTTP requests all get `reply()`. */
function opened(mock, reply = () => new Response("the page")) {
  const sockets = [], stored = new Map()
  let now = 0
  mock.timers.enable({ apis: ["setTimeout", "setInterval"] })
  mock.method(performance, "now", () => now)
  Object.assign(globalThis, {
    addEventListener() {},
    removeEventListener() {},
    fetch: async () => reply(),
    location: Object.assign(new URL("https://class.test/rbm/map?mu=0.1"), { reload: mock.fn() }),
    sessionStorage: {
      getItem: (key) => stored.get(key),
      setItem: (key, value) => stored.set(key, value),
      removeItem: (key) => stored.delete(key),
    },
    WebSocket: class {
      sent = []
      constructor(url) { sockets.push(Object.assign(this, { url })) }
      send(text) { this.sent.push(JSON.parse(text)) }
      close() {}
      answer(message) { this.onopen(); this.onmessage({ data: JSON.stringify(message) }) }
    },
  })
  const session = new Session(new Socket("map"))
  session.transport.open(session)
  async function wait(time) {
    await settle()
    now += time
    mock.timers.tick(time)
    await settle()
  }
  return { session, sockets, wait }
}

test("a silent connection is replaced, and the new one returns to the workspace", async (t) => {
  const { session, sockets, wait } = opened(t.mock)
  assert.equal(sockets[0].url, "wss://class.test/rbm/ws")
  sockets[0].answer({ workspace: "ours" })
  session.show({ parts: { state: { value: "{plans}" } }, heard: 0 })
  await wait(6500)
  assert.ok(session.isConnected)
  await wait(1000)
  assert.match(session.banner, /connection was lost/)
  await wait(2500)
  sockets[1].answer({ workspace: "ours" })
  const hello = { page: "map", query: "mu=0.1", workspace: "ours", is_copy: false, how: "reload", state: "{plans}" }
  assert.deepEqual(sockets[1].sent, [["hello", hello, 0], ["resume", null, 2]])
  assert.deepEqual([session.isConnected, session.banner], [true, ""])
})

test("a tab whose workspace was taken goes on as a copy", async (t) => {
  const { sockets, wait } = opened(t.mock)
  sockets[0].answer({ workspace: "ours" })
  sockets[0].onclose({ reason: "taken" })
  await wait(2500)
  sockets[1].onopen()
  assert.equal(sockets[1].sent[0][1].is_copy, true)
})

test("a full server's words are shown", async (t) => {
  const { session, sockets, wait } = opened(t.mock)
  sockets[0].answer({ refusal: "The class is full." })
  sockets[0].onclose({ reason: "full" })
  await wait(0)
  assert.equal(session.banner, "The class is full.")
})

test("a refused origin is explained, and stays so between tries", async (t) => {
  const { session, sockets, wait } = opened(t.mock, () => new Response("Why.", { status: 403 }))
  sockets[0].onclose({ reason: "" })
  await wait(2500)
  assert.equal(session.banner, "Why.")
  sockets[1].onclose({ reason: "" })
  await wait(0)
  assert.equal(session.banner, "Why.")
})

test("the page reloads when the password is wanted again", async (t) => {
  const { sockets, wait } = opened(t.mock, () => ({ redirected: true, headers: new Headers() }))
  sockets[0].onclose({ reason: "" })
  await wait(2500)
  assert.deepEqual([globalThis.location.reload.mock.callCount(), sockets.length], [1, 1])
})
