<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="3" failures="3" skipped="2" tests="11" time="0.067" timestamp="2026-12-29T21:39:45.897660+00:00" hostname="vm"><testcase classname="test_shop" name="test_adds" time="0.001" /><testcase classname="test_shop" name="test_total" time="0.001"><failure message="AssertionError: Zoë &lt;&amp;&gt; #x1B[31mred#x1B[0m&#10;assert (1 + 1) == 3">&gt;   def test_total(): assert 1 + 1 == 3, "Zoë &lt;&amp;&gt; \x1b[31mred\x1b[0m"
                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: Zoë &lt;&amp;&gt; #x1B[31mred#x1B[0m
E   assert (1 + 1) == 3

test_shop.py:9: AssertionError</failure></testcase><testcase classname="test_shop" name="test_setup" time="0.001"><error message="failed on setup with &quot;OSError: no stock file&quot;">@pytest.fixture
&gt;   def broken(): raise OSError("no stock file")
                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   OSError: no stock file

test_shop.py:3: OSError</error></testcase><testcase classname="test_shop" name="test_teardown" time="0.001"><error message="failed on teardown with &quot;OSError: left a mess&quot;">@pytest.fixture
    def messy():
        yield
&gt;       raise OSError("left a mess")
E       OSError: left a mess

test_shop.py:7: OSError</error></testcase><testcase classname="test_shop" name="test_both" time="0.001"><failure message="assert 0">messy = None

&gt;   def test_both(messy): assert 0
                          ^^^^^^^^
E   assert 0

test_shop.py:12: AssertionError</failure></testcase><testcase classname="test_shop" name="test_both" time="0.000"><error message="failed on teardown with &quot;OSError: left a mess&quot;">@pytest.fixture
    def messy():
        yield
&gt;       raise OSError("left a mess")
E       OSError: left a mess

test_shop.py:7: OSError</error></testcase><testcase classname="test_shop" name="test_later" time="0.000"><skipped type="pytest.skip" message="later">test_shop.py:13: later</skipped></testcase><testcase classname="test_shop" name="test_known" time="0.001"><skipped type="pytest.xfail" message="" /></testcase><testcase classname="test_shop" name="test_words[a b]" time="0.001" /><testcase classname="test_shop" name="test_words[a  b]" time="0.001"><failure message="AssertionError: assert 'a  b' == 'a b'&#10;  &#10;  - a b&#10;  + a  b&#10;  ?   +">w = 'a  b'

    @pytest.mark.parametrize("w", ["a b", "a  b"])
&gt;   def test_words(w): assert w == "a b"
                       ^^^^^^^^^^^^^^^^^
E   AssertionError: assert 'a  b' == 'a b'
E     
E     - a b
E     + a  b
E     ?   +

test_shop.py:18: AssertionError</failure></testcase><testcase classname="test_shop.TestCart" name="test_adds" time="0.000" /></testsuite></testsuites>