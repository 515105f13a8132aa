import assert from "node:assert/strict";
import { test } from "node:test";
import { words } from "../src/words.js";

test("words", () => assert.deepEqual(words("One, two."), ["One", "two"]));
