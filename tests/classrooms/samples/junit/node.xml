<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="adds" time="0.001605" classname="test"/>
	<testsuite name="cart" time="0.002743" disabled="0" errors="0" tests="3" failures="2" skipped="2" hostname="vm">
		<testcase name="adds" time="0.001510" classname="test" failure="2 == 3">
			<failure type="testCodeFailure" message="2 == 3">
Error [ERR_TEST_FAILURE]: 2 == 3
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: 2 == 3
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 2,
    expected: 3,
    operator: '=='
  }
}
			</failure>
		</testcase>
		<testcase name="later" time="0.000169" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="some day" time="0.000302" classname="test" failure="no">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="no">
[Error [ERR_TEST_FAILURE]: no] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: no
    generatedMessage: false,
    code: 'ERR_ASSERTION',
    actual: undefined,
    expected: undefined,
    operator: 'fail'
  }
}
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="till" time="0.000418" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="adds" time="0.000195" classname="test"/>
	</testsuite>
	<testsuite name="parent" time="0.000649" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="child" time="0.000189" classname="test"/>
	</testsuite>
	<!-- tests 7 -->
	<!-- suites 2 -->
	<!-- pass 3 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 179.749925 -->
</testsuites>
