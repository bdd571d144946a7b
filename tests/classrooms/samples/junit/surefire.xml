<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report-3.0.xsd" version="3.0" name="ShopTest" time="0.081" tests="3" errors="1" skipped="0" failures="1">
  <properties>
  </properties>
  <testcase name="adds" classname="ShopTest" time="0.102"/>
  <testcase name="flaky" classname="ShopTest" time="0.003">
    <flakyFailure message="expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: expected: <true> but was: <false>
]]></stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="later" classname="ShopTest" time="0.0">
    <skipped message="later"/>
  </testcase>
  <testcase name="total" classname="ShopTest" time="0.016">
    <failure message="expected: &lt;3&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <3> but was: <2>
]]></failure>
    <rerunFailure message="expected: &lt;3&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError">
      <stackTrace><![CDATA[org.opentest4j.AssertionFailedError: expected: <3> but was: <2>
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="throwsUp" classname="ShopTest" time="0.005">
    <error message="no stock" type="java.lang.IllegalStateException"><![CDATA[java.lang.IllegalStateException: no stock
]]></error>
    <rerunError message="no stock" type="java.lang.IllegalStateException">
      <stackTrace><![CDATA[java.lang.IllegalStateException: no stock
]]></stackTrace>
    </rerunError>
  </testcase>
</testsuite>