check_PROGRAMS += %D%/short_name_test
%C%_short_name_test_SOURCES = %D%/short_name_test.cc
%C%_short_name_test_CPPFLAGS = $(TOOL_TEST_CPPFLAGS)
%C%_short_name_test_LDADD = $(TOOL_TEST_LIBS)
%C%_short_name_test_DEPENDENCIES = libstages.a
