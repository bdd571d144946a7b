<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="3" failures="1" errors="0" time="1.675">
  <testsuite name="undefined" errors="0" failures="1" skipped="1" timestamp="2026-12-29T21:40:31" time="1.221" tests="3">
    <testcase classname=" adds" name=" adds" time="0.01">
    </testcase>
    <testcase classname="cart adds" name="cart adds" time="0.007">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 3
Received: 2
    at runTest (node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart later" name="cart later" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cart some day" name="cart some day" time="0">
    </testcase>
  </testsuite>
</testsuites>