package ubtui_;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** The JUnit Platform. To the probe, a method is one test, however many it makes. */
final class Platform extends Run implements TestExecutionListener {
    private final LauncherDiscoveryRequestBuilder wanted = LauncherDiscoveryRequestBuilder.request();
    private TestPlan plan;
    private volatile boolean stopped;

    @Override
    void runAll(List<Class<?>> classes) {
        for (Class<?> each : classes) wanted.selectors(DiscoverySelectors.selectClass(each));
        launch();
    }

    @Override
    void runOne(Class<?> owner, String name) {
        Set<Method> methods = new LinkedHashSet<>(Arrays.asList(owner.getMethods()));
        for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
            methods.addAll(Arrays.asList(type.getDeclaredMethods()));
        }
        for (Method method : methods) {
            if (method.getName().equals(name)) wanted.selectors(DiscoverySelectors.selectMethod(owner, method));
        }
        launch();
    }

    private void launch() {
        if (has("groups")) wanted.filters(TagFilter.includeTags(request.get("groups")));
        if (has("excludegroups")) wanted.filters(TagFilter.excludeTags(request.get("excludegroups")));
        if (has("includejunit5engines")) wanted.filters(EngineFilter.includeEngines(request.get("includejunit5engines")));
        if (has("excludejunit5engines")) wanted.filters(EngineFilter.excludeEngines(request.get("excludejunit5engines")));
        Properties parameters = new Properties();
        try {
            parameters.load(new StringReader(request.get("parameters").get(0)));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        for (String name : parameters.stringPropertyNames()) wanted.configurationParameter(name, parameters.getProperty(name));
        try {
            LauncherFactory.create().execute(wanted.build(), this);
        } catch (Enough enough) {
            // The failure is on record.
        }
    }

    /** Between two classes. The engine then closes nothing that it keeps for all, so it must keep nothing. */
    @Override
    void stop() {
        stopped = has("stateless");
    }

    private boolean has(String filter) {
        return !request.get(filter).isEmpty();
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
    }

    @Override
    public void executionStarted(TestIdentifier node) {
        if (stopped && plan.getParent(node).filter(plan.getRoots()::contains).isPresent()) throw new Enough();
        if (isMethod(node)) Probe.test(owner(node) + "." + ((MethodSource) source(node)).getMethodName());
        else if (node.isContainer()) Probe.expectInitialiser();
    }

    @Override
    public void executionFinished(TestIdentifier node, TestExecutionResult result) {
        if (isMethod(node)) Probe.test("");
        if (node.isTest() && result.getStatus() != TestExecutionResult.Status.ABORTED) count(1);
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            fail(name(node), result.getThrowable().orElseGet(AssertionError::new));
        }
    }

    /** As Surefire reports it. */
    private String name(TestIdentifier node) {
        String own = node.getLegacyReportingName();
        if (source(node) instanceof ClassSource && node.isContainer()) return owner(node);
        return owner(node) + "." + (own.endsWith("()") ? own.substring(0, own.length() - 2) : own);
    }

    private String owner(TestIdentifier node) {
        TestSource source = source(node);
        if (source instanceof MethodSource) return ((MethodSource) source).getClassName();
        if (source instanceof ClassSource) return ((ClassSource) source).getClassName();
        return plan.getParent(node).map(this::owner).orElse(node.getDisplayName());
    }

    private boolean isMethod(TestIdentifier node) {
        return source(node) instanceof MethodSource && !isWithinMethod(node);
    }

    private boolean isWithinMethod(TestIdentifier node) {
        TestIdentifier parent = plan.getParent(node).orElse(null);
        return parent != null && (source(parent) instanceof MethodSource || isWithinMethod(parent));
    }

    private static TestSource source(TestIdentifier node) {
        return node.getSource().orElse(null);
    }

    /** The launcher cannot be cancelled, and this is the one kind of error that it lets a listener throw. */
    private static final class Enough extends OutOfMemoryError {}
}
