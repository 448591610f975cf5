libstages_a_SOURCES += \
	%D%/browser.c %D%/browser.h \
	%D%/colors.c %D%/colors.h \
	%D%/flame_svg.c %D%/flame_svg.h \
	%D%/flame_tree.c %D%/flame_tree.h \
	%D%/heading.c %D%/heading.h \
	%D%/json.h \
	%D%/listener.c %D%/listener.h \
	%D%/reports.c \
	%D%/server.c %D%/server.h \
	%D%/stacks.c %D%/stacks.h \
	%D%/page/packed.c %D%/page/packed.h \
	%D%/page/page.c %D%/page/page.h \
	%D%/page/page_data.c %D%/page/page_data.h \
	%D%/page/page_graph.c %D%/page/page_graph.h \
	%D%/page/page_sources.c %D%/page/page_sources.h \
	%D%/page/page_stacks.c %D%/page/page_stacks.h \
	%D%/page/page_timeline.c %D%/page/page_timeline.h \
	%D%/page/stalls.c %D%/page/stalls.h \
	%D%/page/tracks.c %D%/page/tracks.h
TOOL_LIBS += $(JANSSON_LIBS) $(ZLIB_LIBS)

# The page's modules become one by losing their import lines. So an import stays on one line,
# top-level names differ between modules, and each module comes after those that it imports.
PAGE_MODULES = \
	%D%/assets/dom.js \
	%D%/assets/state.js \
	%D%/assets/model/once.js \
	%D%/assets/model/format.js \
	%D%/assets/model/perl_regex.js \
	%D%/assets/model/patterns.js \
	%D%/assets/model/packed.js \
	%D%/assets/model/durations.js \
	%D%/assets/model/timeline.js \
	%D%/assets/model/profile.js \
	%D%/assets/model/own_code.js \
	%D%/assets/model/spans.js \
	%D%/assets/model/threshold.js \
	%D%/assets/model/filter.js \
	%D%/assets/model/slice.js \
	%D%/assets/model/load.js \
	%D%/assets/model/memory.js \
	%D%/assets/model/costs.js \
	%D%/assets/model/kernel.js \
	%D%/assets/model/tree.js \
	%D%/assets/tooltip.js \
	%D%/assets/canvas.js \
	%D%/assets/flame/flame_layout.js \
	%D%/assets/flame/fit_name.js \
	%D%/assets/flame/flame_paint.js \
	%D%/assets/flame/flame.js \
	%D%/assets/flame/flame_view.js \
	%D%/assets/table.js \
	%D%/assets/functions_view.js \
	%D%/assets/calls_view.js \
	%D%/assets/source_view.js \
	%D%/assets/graph/viewport.js \
	%D%/assets/graph/graph_picture.js \
	%D%/assets/graph/drawings.js \
	%D%/assets/graph/graph_view.js \
	%D%/assets/time/range.js \
	%D%/assets/time/gestures.js \
	%D%/assets/time/load_paint.js \
	%D%/assets/time/stalls.js \
	%D%/assets/time/memory_chart.js \
	%D%/assets/time/strip.js \
	%D%/assets/time/track_rows.js \
	%D%/assets/time/tracks.js \
	%D%/assets/time/stack_chart.js \
	%D%/assets/locks/waits.js \
	%D%/assets/locks/locks_view.js \
	%D%/assets/time/heat_map.js \
	%D%/assets/time/timeline_view.js \
	%D%/assets/time/histogram.js \
	%D%/assets/time/slow_view.js \
	%D%/assets/time/memory_view.js \
	%D%/assets/views.js \
	%D%/assets/controls.js \
	%D%/assets/summary.js \
	%D%/assets/commands.js \
	%D%/assets/main.js
PAGE_STYLES = %D%/assets/page.css %D%/assets/views.css %D%/assets/time/time.css

%D%/bundle.js: $(PAGE_MODULES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed '/^import /d' $^ >$@.tmp && mv $@.tmp $@
%D%/flame_bundle.js: %D%/assets/flame/fit_name.js %D%/assets/svg_flame.js
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed '/^import /d; s/^export //' $^ >$@.tmp && mv $@.tmp $@
%D%/bundle.css: $(PAGE_STYLES)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $^ >$@.tmp && mv $@.tmp $@

WEB_EMBEDDED = %D%/bundle.js.inc %D%/bundle.css.inc %D%/assets/page.html.inc \
	%D%/flame_bundle.js.inc %D%/assets/svg_flame.css.inc
BUILT_SOURCES += $(WEB_EMBEDDED)
CLEANFILES += $(WEB_EMBEDDED) %D%/bundle.js %D%/bundle.css %D%/flame_bundle.js
EXTRA_DIST += $(PAGE_MODULES) $(PAGE_STYLES) %D%/assets/page.html %D%/assets/svg_flame.js \
	%D%/assets/svg_flame.css %D%/tsconfig.json
