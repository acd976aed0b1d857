package api

// NoticeVersion is recorded with each agreement. It rises when Notice changes in substance.
const NoticeVersion = 1

// Notice is what a user reads before anything is learned.
const Notice = `stillme learns the rhythm of your typing, so that it can warn and lock the
screen when someone else types.

  - It sees each key go down and up, in every program, but not while the
    screen is locked or stillme is paused.
  - Which keys you press is never stored, logged or sent. It keeps only numbers
    that sum up 50 keystrokes or more, and events such as alerts and locks.
  - Those numbers are biometric data. They stay on this computer unless you
    join an exam console. Your administrator may see stillme's state and events.
  - "stillme export" shows all that is held. "stillme forget" erases it and
    withdraws your agreement.`
