# make demo: profiles the example service, and leaves its call graph in demo/server.svg.

EXTRA_DIST += %D%/epoll_service.cc %D%/fastapi_service.py %D%/leaky.cc %D%/server.cc
CLEANFILES += demo/server demo/server.prof demo/server.svg

demo/server: %D%/server.cc
	$(AM_V_CXX)$(MKDIR_P) demo && $(CXX) -std=c++17 -O2 -g -pthread $< -o $@

demo: all demo/server
	CPUPROFILE=demo/server.prof LD_PRELOAD=.libs/libnprof.so demo/server
	./nprof -svg -output=demo/server.svg demo/server demo/server.prof
	@echo 'Open this in a browser: $(abs_builddir)/demo/server.svg'

.PHONY: demo
