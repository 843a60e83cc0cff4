import assert from "node:assert/strict"
import { test } from "node:test"
import { shortcut } from "#page/gestures.js"

test("the usual keys undo and redo, and no others do", () => {
  assert.equal(shortcut({ key: "z", ctrlKey: true }), "undo")
  assert.equal(shortcut({ key: "z", metaKey: true }), "undo")
  assert.equal(shortcut({ key: "Z", metaKey: true, shiftKey: true }), "redo")
  assert.equal(shortcut({ key: "y", ctrlKey: true }), "redo")
  assert.equal(shortcut({ key: "z" }), undefined)
  assert.equal(shortcut({ key: "z", ctrlKey: true, altKey: true }), undefined) // AltGr types ż
})
