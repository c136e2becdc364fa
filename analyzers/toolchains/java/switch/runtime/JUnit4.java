package ubtui_;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import org.junit.Test;
import org.junit.runner.Description;
import org.junit.runner.Request;
import org.junit.runner.RunWith;
import org.junit.runner.Runner;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.manipulation.NoTestsRemainException;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;
import org.junit.runner.notification.RunNotifier;

/** JUnit 4 by its own core, which needs no vintage engine. */
final class JUnit4 extends Run {
    private final RunNotifier notifier = new RunNotifier();
    private boolean stopped;

    JUnit4() {
        notifier.addListener(new Listener());
    }

    @Override
    void runAll(List<Class<?>> classes) {
        for (Class<?> each : classes) {
            Probe.expectInitialiser();
            if (!stopped && holdsTests(each)) Request.aClass(each).getRunner().run(notifier);
        }
    }

    @Override
    void runOne(Class<?> owner, String method) {
        Runner runner = Request.aClass(owner).getRunner();
        try {
            Filter.matchMethodDescription(Description.createTestDescription(owner, method)).apply(runner);
        } catch (NoTestsRemainException absent) {
            return;
        }
        runner.run(notifier);
    }

    /** After the class at hand, which then clears up as usual. */
    @Override
    void stop() {
        stopped = true;
    }

    /** Surefire passes over the other classes that its patterns match. */
    private static boolean holdsTests(Class<?> candidate) {
        if (Modifier.isAbstract(candidate.getModifiers())) return false;
        if (candidate.isAnnotationPresent(RunWith.class) || junit.framework.Test.class.isAssignableFrom(candidate)) {
            return true;
        }
        for (Class<?> type = candidate; type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.isAnnotationPresent(Test.class) || isSuite(method)) return true;
            }
        }
        return false;
    }

    private static boolean isSuite(Method method) {
        return method.getName().equals("suite") && junit.framework.Test.class.isAssignableFrom(method.getReturnType());
    }

    private static String name(Description test) {
        return test.getMethodName() == null ? test.getClassName() : test.getClassName() + "." + test.getMethodName();
    }

    private final class Listener extends RunListener {
        @Override
        public void testStarted(Description test) {
            Probe.test(name(test));
            count(1);
        }

        @Override
        public void testFinished(Description test) {
            Probe.test("");
        }

        @Override
        public void testAssumptionFailure(Failure failure) {
            if (failure.getDescription().getMethodName() != null) count(-1);
        }

        @Override
        public void testFailure(Failure failure) {
            fail(name(failure.getDescription()), failure.getException());
        }
    }
}
