import assert from "node:assert/strict"
import { test } from "node:test"
import { PIECE, upload } from "#page/upload.js"
import { Session } from "#page/session.js"

/** Gives the commands of an upload. `answer` says whether the worker wants more. */
async function uploaded(files, answer = () => true) {
  const commands = []
  const session = new Session({
    send(command) {
      commands.push(command)
      session.show({ parts: { upload: { accepts: answer(session) } }, heard: command[2] })
    },
  })
  await upload(session, files)
  return commands.map(([, value]) => value)
}

const large = [["a.npy", new Blob([new Uint8Array(3 * PIECE)])]]

test("files are announced and sent end to end, without the hidden ones", async () => {
  const [a, b] = ["a".repeat(PIECE - 1), "bcd"]
  const files = [["f/a", new Blob([a])], ["f/.git/x", new Blob(["x"])], ["f/b", new Blob([b])]]
  const [announced, ...pieces] = await uploaded(files)
  assert.deepEqual(announced, [["f/a", PIECE - 1], ["f/b", 3]])
  assert.deepEqual(pieces.map((piece) => Buffer.from(piece).toString()), [`${a}b`, "cd"])
})

test("a refused upload sends no bytes", async () => {
  assert.equal((await uploaded(large, () => false)).length, 1)
})

test("an upload does not go on over a new connection", async () => {
  const reconnect = (session) => (session.sent == 2 && session.connected(), true)
  assert.equal((await uploaded(large, reconnect)).length, 2)
})
