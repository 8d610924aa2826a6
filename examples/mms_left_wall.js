// A solver for the mms simulator: follow the left wall until the goal is reached.
const { createInterface } = require("node:readline");

const MAX_MOVE_COUNT = 2000;
const responses = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function sendRequest(command) {
  console.log(command);
  const response = await responses.next();
  return response.value;
}

async function hasWall(side) {
  return (await sendRequest(`wall${side}`)) === "true";
}

async function hasReachedGoal() {
  return (await sendRequest("getStat best-run-distance")) !== "-1";
}

async function main() {
  for (let moveCount = 0; moveCount < MAX_MOVE_COUNT; moveCount++) {
    if (await hasReachedGoal()) break;
    if (!(await hasWall("Left"))) await sendRequest("turnLeft");
    for (let turnCount = 0; turnCount < 4 && (await hasWall("Front")); turnCount++) {
      await sendRequest("turnRight");
    }
    await sendRequest("moveForward");
  }
  process.exit(0);
}

main();
