<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="2" skipped="1">
	<testsuite name="shop" tests="5" failures="2" errors="0" id="0" hostname="vm" skipped="1" time="0.006" timestamp="2026-12-29T21:41:31Z">
		<testcase name="TestAdds" classname="shop" time="0.000"></testcase>
		<testcase name="TestCart" classname="shop" time="0.000">
			<failure message="Failed"></failure>
		</testcase>
		<testcase name="TestCart/empty" classname="shop" time="0.000"></testcase>
		<testcase name="TestCart/full" classname="shop" time="0.000">
			<failure message="Failed"><![CDATA[    shop_test.go:4: got 2, want 3]]></failure>
		</testcase>
		<testcase name="TestLater" classname="shop" time="0.000">
			<skipped message="Skipped"><![CDATA[    shop_test.go:5: later]]></skipped>
		</testcase>
		<system-out><![CDATA[exit status 1]]></system-out>
	</testsuite>
</testsuites>
