<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="4"
	failures="1"
	disabled="1"
	skipped="1"
	hostname=""
	time="0"
	timestamp="2026-12-29T21:39:46"
	>
	<testcase name="adds" classname="adds" time="0.00247628" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="total" classname="total" time="0.00191387" status="fail">
		<failure message=""/>
		<system-out>got 2, want 3
</system-out>
	</testcase>
	<testcase name="later" classname="later" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="unbuilt" classname="unbuilt" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: ./missing</system-out>
	</testcase>
</testsuite>
